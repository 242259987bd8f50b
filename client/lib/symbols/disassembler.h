#ifndef JDBG_CLIENT_LIB_SYMBOLS_DISASSEMBLER_H_
#define JDBG_CLIENT_LIB_SYMBOLS_DISASSEMBLER_H_

#include <cstdint>
#include <map>
#include <string>

#include <functional>
#include "base/status.h"

namespace jdbg {

// Instructions by their offset, such as "@P0 STG.E desc[UR4][R2.64], R5". A branch's target is an
// offset too.
using Listing = std::map<uint64_t, std::string>;

// Runs nvdisasm, which takes a third of a second however little code there is. NotFound without it.
absl::StatusOr<Listing> Disassemble(absl::string_view code, uint32_t sm);

// While one exists, this thread turns to it for code that no nvdisasm of this machine can read.
class SpareDisassembler {
 public:
  // Returns what `nvdisasm --binary GPU` prints for the code.
  using Tool =
      std::function<absl::StatusOr<std::string>(absl::string_view code, const std::string& gpu)>;

  explicit SpareDisassembler(Tool tool);
  ~SpareDisassembler();
  SpareDisassembler(const SpareDisassembler&) = delete;
  SpareDisassembler& operator=(const SpareDisassembler&) = delete;

 private:
  const Tool tool_;
  const Tool* const outer_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_DISASSEMBLER_H_

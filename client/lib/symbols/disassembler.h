#ifndef JDBG_CLIENT_LIB_SYMBOLS_DISASSEMBLER_H_
#define JDBG_CLIENT_LIB_SYMBOLS_DISASSEMBLER_H_

#include <cstdint>
#include <map>
#include <string>

#include "base/status.h"

namespace jdbg {

// Instructions by their offset, such as "@P0 STG.E desc[UR4][R2.64], R5". A branch's target is an
// offset too.
using Listing = std::map<uint64_t, std::string>;

// Runs nvdisasm, which takes a third of a second however little code there is. NotFound without it.
absl::StatusOr<Listing> Disassemble(absl::string_view code, uint32_t sm);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_DISASSEMBLER_H_

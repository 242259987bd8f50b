#ifndef JDBG_CLIENT_LIB_SYMBOLS_CUBIN_H_
#define JDBG_CLIENT_LIB_SYMBOLS_CUBIN_H_

#include <elfutils/libdw.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/elf_image.h"
#include "client/lib/symbols/disassembler.h"
#include "client/lib/symbols/line_table.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg {

// One module of GPU code, with its functions and lines. For one thread at a time.
class Cubin {
 public:
  enum class Origin {
    kLoaded,  // From a dump or a debugger: it has its run-time addresses.
    kFile,    // As built: every function is at zero, so it is given addresses here.
  };
  struct Function {
    std::string symbol;
    uint64_t address = 0;
    absl::string_view code;
    // Of the kernel or function whose section it shares. Tools count offsets from there.
    uint64_t section_address = 0;
    uint64_t alignment = 0;
    bool is_kernel = false;
  };

  static absl::StatusOr<std::unique_ptr<Cubin>> Parse(std::string bytes, Origin origin);
  Cubin(const Cubin&) = delete;
  Cubin& operator=(const Cubin&) = delete;

  uint32_t sm() const;
  uint32_t instruction_bytes() const { return sm() >= 70 ? 16 : 8; }
  const std::vector<Function>& functions() const { return functions_; }
  // The smallest that holds the address, or null.
  const Function* FunctionAt(uint64_t address) const;

  // The function at the address and the calls inlined there, innermost first.
  std::vector<v1::Frame> FramesAt(uint64_t address);
  // It is disassembled once. The offsets are from the function's start.
  const absl::StatusOr<Listing>& ListingOf(const Function& function);
  // Empty where there is no code.
  absl::StatusOr<std::string> InstructionAt(uint64_t address);
  // Null for a file that it does not name.
  const LineTable::File* FindSourceFile(const std::string& path);

 private:
  explicit Cubin(std::string bytes) : bytes_(std::move(bytes)) {}

  uint64_t AddressOf(const GElf_Sym& symbol) const;
  void RelocateDebugSections(const std::vector<ElfImage::Symbol>& symbols);
  const LineTable& lines();

  std::string bytes_;
  std::optional<ElfImage> elf_;
  // What to add to the addresses in each section.
  std::vector<uint64_t> shifts_;
  std::vector<Function> functions_;
  std::map<const Function*, absl::StatusOr<Listing>> listings_;
  std::optional<LineTable> lines_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_CUBIN_H_

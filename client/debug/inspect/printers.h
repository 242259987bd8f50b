#ifndef JDBG_CLIENT_DEBUG_INSPECT_PRINTERS_H_
#define JDBG_CLIENT_DEBUG_INSPECT_PRINTERS_H_

// The C++ side of printers.py.

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

// The console command that loads it, and libstdc++'s printers. It fails without Python.
std::string LoadPrintersCommand();
// That is an unknown command unless they are loaded.
inline constexpr const char* kTestPrinters = "help jdbg-layout";

// Whether the text shows the insides of a value that a printer would have shown.
bool LacksPrinter(const std::string& text);
inline constexpr const char* kGetPrinters =
    "This debugger has no Python, so containers show their internal fields. If the command `python "
    "1` "
    "names "
    "a library, install that where the debugger runs. Otherwise use the cuda-gdb of a later CUDA, "
    "or "
    "plain gdb for CPU code: --debugger PATH.\n";

// For `count` of a container's elements from `start`. It fails for any other value.
std::string ElementsRequest(const std::string& container, int start, int count);
// `container` is ready to stand before a `[`.
std::vector<Variable> DecodeElements(const std::string& printed, const std::string& container,
                                     int start);

// A container whose numbers lie in one piece of memory.
struct Layout {
  // Points to the first. It holds until the next container is read.
  static constexpr const char* kData = "$_jdbg_data";

  // NumPy's. Empty where the pointer's type tells.
  std::string type;
  std::vector<uint64_t> shape;
  // In bytes.
  std::vector<uint64_t> strides;
};
// Nothing for any other value, and without Python.
absl::StatusOr<std::optional<Layout>> FindLayout(mi::Channel& channel,
                                                 const std::string& container);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_PRINTERS_H_

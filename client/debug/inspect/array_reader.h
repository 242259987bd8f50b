#ifndef JDBG_CLIENT_DEBUG_INSPECT_ARRAY_READER_H_
#define JDBG_CLIENT_DEBUG_INSPECT_ARRAY_READER_H_

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "client/debug/inspect/types.h"
#include "client/lib/arrays/array.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

struct ArrayRequest {
  // A pointer, an address, an array or a container.
  std::string expression;
  // Expressions too, the outermost first. An array knows its own, and so does an element such as
  // uchar3, which adds one.
  std::vector<std::string> sizes;
  // In bytes, from one value of the first index to the next. Empty when there is no padding.
  std::string pitch;
  // Instead of the expression's own.
  std::optional<arrays::NumberType> type;
};

struct ReadArrayResult {
  arrays::Array array;
  // "GPU" or "CPU". Empty for an array, which is where its type says.
  std::string memory;
  // Of the GPU's, unless it is the global one: "shared".
  std::string space;
};

// A front end adds how to give it.
inline constexpr const char* kNeedsSize = "It does not know its size.";
inline constexpr const char* kNeedsType = "Its element type is unknown.";

inline constexpr uint64_t kMaxArrayBytes = uint64_t{512} << 20;

// The bytes come by way of `scratch_file` on the debugger's machine.
absl::StatusOr<ReadArrayResult> ReadArray(mi::Channel& channel, FileReader read_file,
                                          const Path& scratch_file, const ArrayRequest& request);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_ARRAY_READER_H_

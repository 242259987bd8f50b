#ifndef JDBG_CLIENT_LIB_PROBES_TOKENS_H_
#define JDBG_CLIENT_LIB_PROBES_TOKENS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace jdbg::probes {

inline constexpr absl::string_view kByteOrderMark = "\xef\xbb\xbf";

struct Token {
  enum class Kind { kName, kLiteral, kMark };

  bool operator==(absl::string_view other) const { return text == other; }
  size_t end() const { return offset + text.size(); }

  Kind kind = Kind::kMark;
  absl::string_view text;
  size_t offset = 0;
  int line = 0;
  // Of the #pragma lines just before it, which belong to it. Else the same as `offset`.
  size_t lead = 0;
};

// The tokens of C++ source, without its comments and directives. Of each #if it keeps one branch:
// the one that has `wanted_line`, or else the first that is not `#if 0`.
absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view text, int wanted_line = 0);

// The offset of the end of each #elif, #else and #endif.
std::vector<size_t> FindBranchEnds(absl::string_view text);

}  // namespace jdbg::probes

#endif  // JDBG_CLIENT_LIB_PROBES_TOKENS_H_

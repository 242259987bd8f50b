#ifndef JDBG_BASE_TEXT_H_
#define JDBG_BASE_TEXT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace jdbg {

// The lines of a text file, without line ends or a byte-order mark.
std::vector<std::string> SplitLines(absl::string_view text);

// "812 B", "3.4 MB".
std::string FormatBytes(uint64_t bytes);

// "0x7f10"
std::string Hex(uint64_t number);

// "45 s", "12 min", "3 h 5 min".
std::string FormatSeconds(uint64_t seconds);

// "2026-01-31T08:00:00Z"
std::string Timestamp(absl::Time time);

// Valid UTF-8 and XML, with no control character but the newline. Any other byte becomes a question
// mark.
std::string Printable(absl::string_view text);

// Each byte that is not part of a UTF-8 character becomes U+FFFD.
std::string ValidUtf8(absl::string_view bytes);

// For names that hold versions: 2.9 comes before 2.31.
bool IsOlder(const std::string& version, const std::string& other);

// "1 file", "2 files".
std::string Count(uint64_t count, absl::string_view noun);

// The one that `typed` is a misspelling of. Empty if none is near.
std::string NearestWord(const std::string& typed, const std::vector<std::string>& words);

// Without a terminal's codes for colours and the cursor.
std::string WithoutColours(std::string text);

}  // namespace jdbg

#endif  // JDBG_BASE_TEXT_H_

#include "base/text.h"

#include <re2/re2.h>
#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

namespace jdbg {

std::vector<std::string> SplitLines(absl::string_view text) {
  absl::ConsumePrefix(&text, "\xEF\xBB\xBF");
  std::vector<std::string> lines;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    lines.emplace_back(absl::StripSuffix(line, "\r"));
  }
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1000) return absl::StrCat(bytes, " B");
  double value = static_cast<double>(bytes) / 1000;
  absl::string_view prefixes = "kMGTPE";
  for (; value >= 999.95; value /= 1000) prefixes.remove_prefix(1);
  return absl::StrFormat("%.1f %cB", value, prefixes.front());
}

std::string Hex(uint64_t number) { return absl::StrCat("0x", absl::Hex(number)); }

std::string FormatSeconds(uint64_t seconds) {
  if (seconds < 120) return absl::StrCat(seconds, " s");
  if (seconds < 3600) return absl::StrCat(seconds / 60, " min");
  return absl::StrCat(seconds / 3600, " h ", seconds / 60 % 60, " min");
}

std::string Timestamp(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

std::string Printable(absl::string_view text) {
  static const LazyRE2 kPrintable = {
      R"(([\n -~\x{a0}-\x{d7ff}\x{e000}-\x{fffd}\x{10000}-\x{10ffff}]*))"};
  std::string printable;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string run; RE2::Consume(&rest, *kPrintable, &run); rest.remove_prefix(1)) {
    printable += run;
    if (rest.empty()) break;
    printable += '?';
  }
  return printable;
}

bool IsOlder(const std::string& version, const std::string& other) {
  return strverscmp(version.c_str(), other.c_str()) < 0;
}

std::string Count(uint64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string ValidUtf8(absl::string_view bytes) {
  static const LazyRE2 kValid = {R"([\x{0}-\x{d7ff}\x{e000}-\x{10ffff}]*)"};
  std::string text;
  for (re2::StringPiece rest(bytes.data(), bytes.size()); !rest.empty(); rest.remove_prefix(1)) {
    const char* start = rest.data();
    RE2::Consume(&rest, *kValid);
    text.append(start, rest.data());
    if (rest.empty()) break;
    text += "\uFFFD";
  }
  return text;
}

std::string NearestWord(const std::string& typed, const std::vector<std::string>& words) {
  std::string nearest;
  size_t least = typed.size() < 5 ? 2 : 3;
  for (const std::string& word : words) {
    // The edit distance, a row at a time.
    std::vector<size_t> row(word.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : typed) {
      size_t diagonal = row[0]++;
      for (size_t i = 0; i < word.size(); ++i) {
        const size_t cost = absl::ascii_tolower(c) == absl::ascii_tolower(word[i]) ? 0 : 1;
        diagonal =
            std::exchange(row[i + 1], std::min({diagonal + cost, row[i] + 1, row[i + 1] + 1}));
      }
    }
    if (row.back() >= least) continue;
    least = row.back();
    nearest = word;
  }
  return nearest;
}

std::string WithoutColours(std::string text) {
  static const LazyRE2 kCode = {R"(\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B))", RE2::Latin1};
  RE2::GlobalReplace(&text, *kCode, "");
  return text;
}

}  // namespace jdbg

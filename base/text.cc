#include "base/text.h"

#include <re2/re2.h>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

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

}  // namespace jdbg

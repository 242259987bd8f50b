#include "client/lib/faults/log_filter.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace jdbg::faults {
namespace {

constexpr size_t kMaxLogLineBytes = 64 << 10;

struct Offset {
  std::string function;
  uint64_t bytes = 0;
};

std::optional<Offset> FindOffset(const std::string& line) {
  // compute-sanitizer counts from the kernel, also in a function that is compiled into it.
  static const LazyRE2 kClone = {R"((?:at|Frame:) ?\[clone (.+?)\] .*\+(0x[[:xdigit:]]+))",
                                 RE2::Latin1};
  static const LazyRE2 kSanitizer = {R"((?:=  +at|Device Frame:) ?(.+)\+(0x[[:xdigit:]]+))",
                                     RE2::Latin1};
  static const LazyRE2 kOldFrame = {
      R"(Device Frame: ?(?:\S+:\d+:)?(.+?) (?:\[|\(.* : )(0x[[:xdigit:]]+)[\])])", RE2::Latin1};
  static const LazyRE2 kGdb = {R"(<(\w.*)\+(\d+)>)", RE2::Latin1};
  static const LazyRE2 kOldSanitizer = {R"(=  +at (0x[[:xdigit:]]+) in (?:\S+:\d+:)?(.*\S))",
                                        RE2::Latin1};
  Offset offset;
  if (RE2::PartialMatch(line, *kOldSanitizer, RE2::Hex(&offset.bytes), &offset.function))
    return offset;
  for (const LazyRE2* pattern : {&kClone, &kSanitizer, &kOldFrame, &kGdb}) {
    if (RE2::PartialMatch(line, **pattern, &offset.function, RE2::CRadix(&offset.bytes)))
      return offset;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::vector<Match>> SymbolizeLogLine(Symbolizer& symbolizer,
                                                    const std::string& line) {
  // Guessing is for a PC that is said to have faulted. With a dump, any address can be looked up.
  static const LazyRE2 kFaultPc = {R"((?:\bPC |errorpc[ =]+)(0x[[:xdigit:]]+))", RE2::Latin1};
  static const LazyRE2 kAnyAddress = {R"(\b(0x[[:xdigit:]]{7,16})\b)", RE2::Latin1};
  std::vector<Match> matches;
  if (line.size() > kMaxLogLineBytes) return matches;
  std::string query;
  uint64_t pc = 0;
  if (const std::optional<Offset> offset = FindOffset(line)) {
    query = absl::StrCat(Printable(offset->function), "+", Hex(offset->bytes));
    const auto found = symbolizer.FindOffset(offset->function, offset->bytes);
    if (absl::IsFailedPrecondition(found.status())) return found.status();
    matches = found.value_or(matches);
  } else if (RE2::PartialMatch(line, *kFaultPc, RE2::Hex(&pc)) ||
             (symbolizer.knows_load_addresses() &&
              RE2::PartialMatch(line, *kAnyAddress, RE2::Hex(&pc)))) {
    query = Hex(pc);
    matches = symbolizer.FindPc(pc).value_or(matches);
  }
  for (Match& match : matches) match.set_query(query);
  return matches;
}

}  // namespace jdbg::faults

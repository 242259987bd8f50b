#include "client/debug/inspect/printers.h"

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

constexpr const char* kScript =
#include "client/debug/inspect/printers.py.inc"
    ;

std::vector<uint64_t> ParseNumbers(const std::string& text) {
  std::vector<uint64_t> numbers;
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    if (!absl::SimpleAtoi(word, &numbers.emplace_back())) return {};
  }
  return numbers;
}

}  // namespace

std::string LoadPrintersCommand() {
  return absl::StrCat("python exec(__import__('base64').b64decode('", absl::Base64Escape(kScript),
                      "'), {'__name__': 'jdbg'})");
}

bool LacksPrinter(const std::string& text) {
  static const LazyRE2 kMember = {R"(\b(?:_M_(?:impl|dataplus|t|h|ptr)|m_storage) = )",
                                  RE2::Latin1};
  return RE2::PartialMatch(text, *kMember);
}

std::string ElementsRequest(const std::string& container, int start, int count) {
  return mi::ConsoleRequest(absl::StrCat("jdbg-elements ", start, " ", count, " ", container));
}

std::vector<Variable> DecodeElements(const std::string& printed, const std::string& container,
                                     int start) {
  std::vector<Variable> elements;
  for (const std::string& line : SplitLines(printed)) {
    const std::vector<std::string> fields = absl::StrSplit(line, '\t');
    if (fields.size() != 4) continue;
    const int64_t position = start + std::ssize(elements);
    elements.push_back({.name = fields[0],
                        .type = fields[1],
                        .value = fields[2],
                        .expression = fields[3] == "1" ? absl::StrCat(container, "[", position, "]")
                                                       : absl::StrCat("$_element(", container, ", ",
                                                                      position, ")")});
  }
  return elements;
}

absl::StatusOr<std::optional<Layout>> FindLayout(mi::Channel& channel,
                                                 const std::string& container) {
  const absl::StatusOr<std::string> printed = channel.Capture("jdbg-layout " + container);
  if (RE2::PartialMatch(std::string(printed.status().message()), "GPU's memory|own memory"))
    return printed.status();
  const std::vector<std::string> fields = absl::StrSplit(printed.value_or(""), '\t');
  if (fields.size() != 3) return std::nullopt;
  const Layout layout{fields[0], ParseNumbers(fields[1]), ParseNumbers(fields[2])};
  if (layout.shape.empty() || layout.shape.size() != layout.strides.size())
    return absl::FailedPreconditionError(container +
                                         " has no valid size. It may not be built yet.");
  return layout;
}

}  // namespace jdbg::debug

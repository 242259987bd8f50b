#include "client/lib/symbols/names.h"

#include <cxxabi.h>
#include <re2/re2.h>

#include <cstdlib>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"

namespace jdbg {
namespace {

constexpr size_t kComfortableLength = 70;
// The demangler recurses, and has no limit of its own on the output.
constexpr size_t kMaxMangledLength = 16'384;

// Replaces what lies inside more than `max_depth` brackets with `filler`.
std::string Collapse(const std::string& name, int max_depth, const char* filler) {
  static const LazyRE2 kOperator = {R"(operator(?:\(\)|<=>|<<=?|>>=?|[<>]=?|->\*?))"};
  std::string kept;
  int depth = 0;
  for (re2::StringPiece rest = name; !rest.empty();) {
    const re2::StringPiece before = rest;
    if (rest[0] != 'o' || !RE2::Consume(&rest, *kOperator)) rest.remove_prefix(1);
    const std::string token(before.data(), before.size() - rest.size());
    if ((token == ">" || token == ")") && depth > 0) --depth;
    if (depth <= max_depth) kept += token;
    if ((token == "<" || token == "(") && depth++ == max_depth && !rest.starts_with(")"))
      kept += filler;
  }
  return kept;
}

}  // namespace

std::string Demangle(absl::string_view symbol) {
  // A function that is compiled into its kernel is called $KERNEL$FUNCTION.
  if (absl::StartsWith(symbol, "$")) symbol.remove_prefix(symbol.rfind('$') + 1);
  std::string name(symbol);
  if (absl::StartsWith(name, "_Z") && name.size() <= kMaxMangledLength) {
    const std::unique_ptr<char, decltype(&std::free)> demangled(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    if (demangled != nullptr) name = demangled.get();
  }
  static const LazyRE2 kFileScope = {R"(_INTERNAL_\w+::)"};
  RE2::GlobalReplace(&name, *kFileScope, "");
  return Printable(name);
}

std::string Shorten(const std::string& name) {
  if (name.size() <= kComfortableLength) return name;
  std::string shorter = absl::StrReplaceAll(name, {{"(anonymous namespace)::", ""}});
  static const LazyRE2 kVersionScope = {R"((?:THRUST|CUB|_V)_\d+\w*::|__cxx11::|__\d::)"};
  RE2::GlobalReplace(&shorter, *kVersionScope, "");
  for (int depth = 2; depth >= 0 && shorter.size() > kComfortableLength; --depth) {
    shorter = Collapse(shorter, depth, "...");
  }
  return shorter;
}

std::string BareName(const std::string& name) {
  std::string bare = Collapse(
      absl::StrReplaceAll(name, {{"(anonymous namespace)::", ""}, {"<unnamed>::", ""}}), 0, "");
  static const LazyRE2 kDecoration = {R"(<>|\(\)[^:]*$)"};
  RE2::GlobalReplace(&bare, *kDecoration, "");
  return bare.substr(bare.rfind(' ') + 1);
}

}  // namespace jdbg

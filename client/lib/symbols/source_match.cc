#include "client/lib/symbols/source_match.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/elf_image.h"
#include "base/text.h"

namespace jdbg {
namespace {

constexpr size_t kMaxDeclarations = 200;
constexpr int kMaxNesting = 8;

// Line and name.
using Declarations = std::set<std::pair<int, std::string>>;

bool NamesFile(const char* name, const Path& file) {
  return name != nullptr && absl::EndsWith(name, file.filename().native()) &&
         absl::EndsWith(file.native(), Path(name).lexically_normal().native());
}

bool UsesFile(Dwarf_Die& unit, const Path& file) {
  Dwarf_Files* files = nullptr;
  size_t count = 0;
  if (dwarf_getsrcfiles(&unit, &files, &count) != 0) return false;
  for (size_t index = 0; index < count; ++index) {
    if (NamesFile(dwarf_filesrc(files, index, nullptr, nullptr), file)) return true;
  }
  return false;
}

void CollectDeclarations(Dwarf_Die parent, const Path& file, int depth, Declarations& found) {
  Dwarf_Die child;
  if (depth > kMaxNesting || dwarf_child(&parent, &child) != 0) return;
  do {
    const char* const name = dwarf_diename(&child);
    int line = 0;
    // The compilers' own names begin with two underscores.
    if (name != nullptr && !absl::StartsWith(name, "__") &&
        dwarf_hasattr(&child, DW_AT_artificial) == 0 && dwarf_decl_line(&child, &line) == 0 &&
        NamesFile(dwarf_decl_file(&child), file)) {
      found.emplace(line, std::string(name, std::strcspn(name, "< ")));
    }
    CollectDeclarations(child, file, depth + 1, found);
  } while (found.size() < kMaxDeclarations && dwarf_siblingof(&child, &child) == 0);
}

}  // namespace

bool HasDeclarationsOf(const Path& file, const Path& binary, const Path& build_path) {
  const absl::StatusOr<ElfImage> image = ElfImage::Open(binary);
  if (!image.ok()) return false;
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      dwarf_begin_elf(image->handle(), DWARF_C_READ, nullptr), dwarf_end);
  Declarations declarations;
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       declarations.empty() &&
       dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    if (UsesFile(die, build_path)) CollectDeclarations(die, build_path, 0, declarations);
  }
  if (declarations.empty()) return false;
  const std::vector<std::string> lines = SplitLines(ReadFile(file).value_or(""));
  const auto stands_there = [&](const std::pair<int, std::string>& declaration) {
    const auto index = static_cast<size_t>(declaration.first - 1);
    return index < lines.size() &&
           RE2::PartialMatch(
               lines[index],
               RE2("(^|\\W)" + RE2::QuoteMeta(declaration.second) + "(\\W|$)", RE2::Latin1));
  };
  // A macro may have made some of the names.
  return 4 * static_cast<size_t>(std::ranges::count_if(declarations, stands_there)) >=
         3 * declarations.size();
}

}  // namespace jdbg

#include "client/lib/deploy/python_imports.h"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>
#include "absl/strings/str_replace.h"

namespace jdbg {
namespace {

// The first part of each absolute name.
std::vector<std::string> ListImports(const Path& file) {
  static const LazyRE2 kStatement = {
      R"((?m)(?:^(?:\xEF\xBB\xBF)?|[;:])[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([^#;\n]+)))",
      RE2::Latin1};
  static const LazyRE2 kName = {R"((\w+)[^,]*)", RE2::Latin1};
  const std::string text =
      absl::StrReplaceAll(ReadFile(file).value_or(""), {{"\\\n", " "}, {"\\\r\n", " "}});
  re2::StringPiece rest(text);
  std::vector<std::string> names;
  for (std::string one, list; RE2::FindAndConsume(&rest, *kStatement, &one, &list);) {
    if (!one.empty()) names.push_back(one);
    for (re2::StringPiece items(list); RE2::FindAndConsume(&items, *kName, &one);)
      names.push_back(one);
  }
  return names;
}

std::vector<Path> ListModules(const Path& package) {
  std::vector<Path> files = SampleTree(package);
  std::erase_if(files, [](const Path& file) { return file.extension() != ".py"; });
  return files;
}

std::vector<std::string> ListImportedPaths(const Path& script) {
  std::vector<Path> found = {script};
  for (std::vector<Path> unread = found; !unread.empty();) {
    const Path file = unread.back();
    unread.pop_back();
    for (const std::string& name : ListImports(file)) {
      Path path = script.parent_path() / (name + ".py");
      if (!IsFile(path)) path.replace_extension();
      if (std::ranges::count(found, path) > 0) continue;
      const std::vector<Path> modules =
          path.has_extension() ? std::vector{path} : ListModules(path);
      if (!modules.empty()) found.push_back(path);
      unread.insert(unread.end(), modules.begin(), modules.end());
    }
  }
  return {found.begin() + 1, found.end()};
}

}  // namespace

bool IsPythonScript(const Path& file) {
  static const LazyRE2 kFirstLine = {"^#![^\\n]*python", RE2::Latin1};
  const absl::StatusOr<Fd> opened = OpenFile(file, O_RDONLY | O_NONBLOCK);
  return file.extension() == ".py" ||
         (opened.ok() && RE2::PartialMatch(ReadUpTo(opened->get(), 256).value_or(""), *kFirstLine));
}

absl::Status AddImports(const Path& script, std::vector<Root>& roots) {
  constexpr const char* kOrigin = ".python-imports";
  ASSIGN_OR_RETURN(const std::vector<Root> imports, RootsOfPaths(ListImportedPaths(script)));
  // An empty folder, so that the origin is replaced even by a script that imports nothing.
  roots.push_back({roots.front().source.parent_path(), kOrigin, kOrigin, /*is_shallow=*/true});
  for (const Root& root : imports) roots.push_back({root.source, root.destination, kOrigin});
  return absl::OkStatus();
}

}  // namespace jdbg

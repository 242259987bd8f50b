#include "client/lib/deploy/python_imports.h"

#include <re2/re2.h>

#include <algorithm>

namespace jdbg {
namespace {

// The first part of each absolute name.
std::vector<std::string> ListImports(const Path& file) {
  static const LazyRE2 kStatement = {
      R"((?m)(?:^(?:\xEF\xBB\xBF)?|[;:])[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([^#;\n]+)))",
      RE2::Latin1};
  static const LazyRE2 kName = {R"((\w+)[^,]*)", RE2::Latin1};
  const std::string text = ReadFile(file).value_or("");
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

}  // namespace

std::vector<std::string> ListScriptFiles(const Path& script) {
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
  return {found.begin(), found.end()};
}

}  // namespace jdbg

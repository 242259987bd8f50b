#include "client/lib/build/source_stamp.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/digest.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "client/lib/build/sources.h"

namespace jdbg {
namespace {

constexpr const char* kInputsFile = "jdbg-inputs.txt";

// As in `jdbg run app > out.txt`.
bool IsOwnOutput(const struct stat& facts) {
  return std::ranges::any_of(std::array{STDOUT_FILENO, STDERR_FILENO}, [&](int fd) {
    struct stat stream {};
    return fstat(fd, &stream) == 0 && stream.st_ino == facts.st_ino &&
           stream.st_dev == facts.st_dev;
  });
}

bool IsInput(const Root& root, const struct stat& facts, bool counts_libraries) {
  static const LazyRE2 kOutput = {R"(\.(d|log|jdbg|nvcudmp)$)", RE2::Latin1};
  static const LazyRE2 kLibrary = {R"(\.(a|so[.\d]*)$)", RE2::Latin1};
  return !S_ISDIR(facts.st_mode) && !RE2::PartialMatch(root.source.native(), *kOutput) &&
         (counts_libraries || !RE2::PartialMatch(root.source.native(), *kLibrary)) &&
         !IsOwnOutput(facts);
}

void AddLinkedLibraries(const Path& build_file, std::set<std::string>& inputs) {
  static const LazyRE2 kLibrary = {R"([\s"](/(?:[^\s"$]|\$ )+\.(?:a|so[.\d]*))\b)", RE2::Latin1};
  const std::string text = ReadFile(build_file).value_or("");
  std::string path;
  for (re2::StringPiece rest = text; RE2::FindAndConsume(&rest, *kLibrary, &path);)
    inputs.insert(absl::StrReplaceAll(path, {{"$ ", " "}}));
}

// Both of CMake's generators keep the compilers' lists of what they read.
std::set<std::string> ListCompilerInputs(const Path& build_folder) {
  std::set<std::string> inputs;
  if (IsFile(build_folder / "build.ninja")) {
    AddLinkedLibraries(build_folder / "build.ninja", inputs);
    const auto listed =
        RunAndCapture({.arguments = {"ninja", "-t", "deps"}, .folder = build_folder});
    if (!listed.ok()) return inputs;
    for (absl::string_view line : absl::StrSplit(listed->output, '\n')) {
      if (absl::ConsumePrefix(&line, "    ")) inputs.emplace(line);
    }
    return inputs;
  }
  for (const Path& file : SampleTree(build_folder)) {
    if (file.filename() == "link.txt") AddLinkedLibraries(file, inputs);
    if (!file.native().ends_with(".o.d")) continue;
    inputs.merge(
        std::set<std::string>(absl::StrSplit(ReadFile(file).value_or(""), absl::ByAnyChar(" \n"))));
  }
  return inputs;
}

}  // namespace

SourceStamp::SourceStamp(const Project& project) : project_(project) {
  if (!project.compiles()) return;
  std::vector<Project> trees = {project};
  // Nothing tells what a build command reads.
  for (const Path& root : project.is_opaque() ? project.source_roots : std::vector<Path>()) {
    trees.push_back({.root = root});
  }
  Digest digest;
  Digest data;
  for (const Project& tree : trees) {
    if (IsFile(tree.root)) digest.Add(DescribeVersion(tree.root, Lstat(tree.root)));
    absl::StatusOr<Sources> sources = ListSources(tree, SourceUse::kBuild);
    // What cannot be listed counts as changed each time.
    if (!sources.ok()) {
      digest.Add(absl::FormatTime(absl::Now()));
      continue;
    }
    std::erase_if(sources->roots, [&](const Root& root) {
      return std::ranges::any_of(tree.deploy_paths, [&](const std::string& path) {
        return !tree.build.command.empty() && root.destination == Path(path).lexically_normal();
      });
    });
    static const LazyRE2 kCompiled = {R"(\.(c|cc|cpp|cxx|cu|h|hh|hpp|cuh|inl)$)", RE2::Latin1};
    for (const Root& root : sources->roots) {
      const struct stat facts = Lstat(root.source);
      // Another kind of build may itself write libraries into the project.
      if (!IsInput(root, facts, project.is_makefile())) continue;
      const bool is_compiled = RE2::PartialMatch(root.source.native(), *kCompiled);
      digest.Add(DescribeVersion(root.destination, facts));
      data.Add(is_compiled ? root.destination.string() : DescribeVersion(root.destination, facts));
      if (project.is_opaque() && is_compiled) compiled_sources_.push_back(root.source);
    }
  }
  data_ = absl::BytesToHexString(data.Finish());
  before_ = digest.Finish();
}

bool SourceStamp::HasBackdatedSource(const Path& build_folder) const {
  const int64_t built = ModifiedNanoseconds(Lstat(build_folder / kInputsFile));
  std::vector<std::string> sources = SplitLines(ReadFile(build_folder / kInputsFile).value_or(""));
  sources.insert(sources.end(), compiled_sources_.begin(), compiled_sources_.end());
  return built != 0 && std::ranges::any_of(sources, [&](const std::string& source) {
           const struct stat facts = Lstat(source);
           return ModifiedNanoseconds(facts) < built &&
                  absl::ToUnixNanos(absl::TimeFromTimespec(facts.st_ctim)) > built;
         });
}

void SourceStamp::SaveOtherInputs(const Path& build_folder, const std::string& alias_prefix) const {
  std::set<std::string> inputs;
  for (const std::string& input : ListCompilerInputs(build_folder)) {
    if (!input.starts_with('/') || absl::StrContains(input, "/.jdbg/build/")) continue;
    // The second path that `jdbg test` builds under lasts only as long as the suite.
    inputs.insert(std::string(absl::StripPrefix(input, alias_prefix)));
  }
  ReplaceFile(build_folder / kInputsFile, absl::StrJoin(inputs, "\n")).IgnoreError();
}

std::string SourceStamp::Finish(const Path& build_folder) const {
  Digest digest;
  digest.Add(before_);
  digest.Add(absl::StrJoin(project_.deploy_paths, "\n"));
  digest.Add(absl::StrJoin(project_.build.cmake_options, "\n"));
  for (const std::string& input : SplitLines(ReadFile(build_folder / kInputsFile).value_or(""))) {
    digest.Add(DescribeVersion(input, Lstat(input)));
  }
  for (const std::string& listed : project_.deploy_paths) {
    absl::string_view rest = listed;
    const Path& base = absl::ConsumePrefix(&rest, kInBuildFolder) ? build_folder : project_.root;
    std::error_code missing;
    const Path source = std::filesystem::canonical(base / std::string(rest), missing);
    digest.Add(FileSet::List({{source, "listed"}}).value_or(FileSet()).Stamp(""));
  }
  return digest.Finish();
}

}  // namespace jdbg

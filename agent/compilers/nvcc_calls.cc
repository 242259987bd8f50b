#include "agent/compilers/nvcc_calls.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/environment.h"
#include "base/shell.h"

namespace jdbg::agent {
namespace {

bool HasWord(const v1::NvccCall& call, const RE2& pattern) {
  return std::any_of(call.words().begin() + 1, call.words().end(),
                     [&](const std::string& word) { return RE2::FullMatch(word, pattern); });
}

// A build may remove its lists of objects.
void AddWords(const std::vector<std::string>& given, v1::NvccCall& call) {
  static const LazyRE2 kList = {"(?:--options-file=|-optf=|@)(.+)", RE2::Latin1};
  for (size_t i = 0; i < given.size(); ++i) {
    std::string file;
    if ((given[i] == "--options-file" || given[i] == "-optf") && i + 1 < given.size()) {
      file = given[++i];
    } else if (!RE2::FullMatch(given[i], *kList, &file) || !IsFile(file)) {
      call.add_words(given[i]);
      continue;
    }
    for (const std::string& word :
         ShellSplit(ReadFile(file).value_or("")).value_or(std::vector<std::string>()))
      call.add_words(word);
  }
}

// Takes its option out of the words.
Path TakeOutput(v1::NvccCall& call) {
  static const LazyRE2 kJoined = {"(?:-o|--output-file)=(.+)", RE2::Latin1};
  static const LazyRE2 kOnlyCompiles = {"-c|--compile|-dc|--device-c|-dw|--device-w"};
  auto& words = *call.mutable_words();
  for (auto word = words.begin(); word != words.end(); ++word) {
    std::string output;
    const bool is_apart = (*word == "-o" || *word == "--output-file") && word + 1 != words.end();
    if (!is_apart && !RE2::FullMatch(*word, *kJoined, &output)) continue;
    if (is_apart) output = word[1];
    words.erase(word, word + (is_apart ? 2 : 1));
    return output;
  }
  const auto source = std::ranges::find_if(words, [](auto& word) { return word.ends_with(".cu"); });
  if (source == words.end() || !HasWord(call, *kOnlyCompiles)) return "a.out";
  return Path(*source).filename().replace_extension(".o");
}

}  // namespace

void NoteNvccCall(const Path& calls_folder, const CompilerCall& call) {
  static const LazyRE2 kMakesNoCode = {
      "-E|-MM?|--?(preprocess|version|V|dryrun|ptx|cubin|fatbin|lib)"};
  static const LazyRE2 kIsRead = {"PATH|CPATH|C(PLUS)?_INCLUDE_PATH|(LD_)?LIBRARY_PATH|NVCC_\\w+"};
  v1::NvccCall noted;
  noted.set_folder(std::filesystem::current_path());
  noted.add_words(call.program);
  AddWords(call.arguments, noted);
  if (HasWord(noted, *kMakesNoCode)) return;
  noted.set_output((Path(noted.folder()) / TakeOutput(noted)).lexically_normal());
  for (const auto& [name, value] : CurrentEnvironment()) {
    if (RE2::FullMatch(name, *kIsRead)) noted.add_environment(absl::StrCat(name, "=", value));
  }
  MakeFolders(calls_folder).IgnoreError();
  ReplaceFile(calls_folder / absl::BytesToHexString(DigestOf(noted.output())),
              noted.SerializeAsString())
      .IgnoreError();
}

std::vector<NotedCall> ListNvccCalls(const Path& calls_folder) {
  std::vector<NotedCall> calls;
  for (const Path& note : ListFolder(calls_folder)) {
    v1::NvccCall call;
    if (call.ParseFromString(ReadFile(note).value_or("")) && !call.words().empty() &&
        IsFile(call.output()))
      calls.push_back({std::move(call), note});
  }
  return calls;
}

bool CompilesSource(const v1::NvccCall& call) {
  static const LazyRE2 kSource = {R"(.*\.cu|--?x(=cu)?)", RE2::Latin1};
  return HasWord(call, *kSource);
}

}  // namespace jdbg::agent

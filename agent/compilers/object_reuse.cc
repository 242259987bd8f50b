#include "agent/compilers/object_reuse.h"

#include <re2/re2.h>
#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

std::string ValueAfter(const CompilerCall& call, const char* option) {
  const auto found = std::ranges::find(call.arguments, option);
  return call.arguments.end() - found < 2 ? "" : found[1];
}

std::string Describe(const CompilerCall& call) {
  return call.program.string() + "\n" + absl::StrJoin(call.arguments, "\n");
}

Path NoteOf(Path object) { return object += ".jdbg-call"; }

// With __LINE__ it is for a message, in which either path will do.
bool UsesItsOwnPath(const Path& source) {
  return std::ranges::any_of(
      SplitLines(ReadFile(source).value_or("")), [](const std::string& line) {
        return (absl::StrContains(line, "__FILE__") && !absl::StrContains(line, "__LINE__")) ||
               absl::StrContains(line, "source_location") ||
               absl::StrContains(line, "__builtin_FILE");
      });
}

// From a rule of make, as compilers write it.
std::vector<std::string> ListInputs(const std::string& rule) {
  const std::string text = absl::StrReplaceAll(
      rule.substr(rule.find(':') + 1), {{"\\\n", "\n"}, {"\\ ", " "}, {" ", "\n"}, {"\\#", "#"}});
  return absl::StrSplit(text, absl::ByAnyChar("\n\t"), absl::SkipEmpty());
}

class Twin {
 public:
  explicit Twin(const v1::CompilerRules::Reuse& rule) : rule_(rule) {}

  std::string Enter(const std::string& text) const {
    return absl::StrReplaceAll(
        text, {{rule_.alias_prefix(), ""}, {"/" + rule_.name(), "/" + rule_.twin_name()}});
  }
  std::string Leave(const std::string& text) const {
    return absl::StrReplaceAll(text, {{"/" + rule_.twin_name() + "/", "/" + rule_.name() + "/"}});
  }

  // A macro may hold a path, and these flags make more files than the object.
  bool MayShare(const std::string& flag) const {
    static const LazyRE2 kMoreFiles = {"coverage|profile-|split-dwarf|pch|save-temps|--?keep"};
    return !(flag.starts_with("-D") && Enter(flag) != flag) &&
           !(flag.starts_with('-') && !flag.starts_with("-I") &&
             RE2::PartialMatch(flag, *kMoreFiles));
  }

  bool IsSameInput(const Path& path, int64_t compiled) const {
    struct stat facts {};
    if (stat(path.c_str(), &facts) != 0 ||
        absl::ToUnixNanos(absl::TimeFromTimespec(facts.st_ctim)) > compiled)
      return false;
    const std::string own = Leave(path);
    if (own != path && (!IsFile(own) || ReadFile(own) != ReadFile(path))) return false;
    const bool is_projects = path.native().starts_with(rule_.project_root() + "/") &&
                             !absl::StrContains(path.native(), "/_deps/");
    return !is_projects || !UsesItsOwnPath(path);
  }

 private:
  const v1::CompilerRules::Reuse& rule_;
};

}  // namespace

void OfferObject(const CompilerCall& call) {
  const std::string object = ValueAfter(call, "-o");
  if (absl::StrContains(object, "CMakeFiles/") && !ValueAfter(call, "-MF").empty())
    ReplaceFile(NoteOf(object), Describe(call)).IgnoreError();
}

bool ReuseObject(const v1::CompilerRules::Reuse& rule, const CompilerCall& call) {
  const Twin twin(rule);
  const std::string object = ValueAfter(call, "-o");
  const std::string list = ValueAfter(call, "-MF");
  if (object.empty() || list.empty() ||
      !std::ranges::all_of(call.arguments, std::bind_front(&Twin::MayShare, &twin)))
    return false;
  const Path folder = twin.Enter(std::filesystem::current_path());
  const Path made = folder / twin.Enter(object);
  const int64_t compiled = ModifiedNanoseconds(Lstat(NoteOf(made)));
  const std::string inputs = ReadFile(folder / twin.Enter(list)).value_or("");
  // An object that is older than its note is from before a call that failed.
  if (ReadFile(NoteOf(made)).value_or("") != twin.Enter(Describe(call)) || inputs.empty() ||
      ModifiedNanoseconds(Lstat(made)) < compiled)
    return false;
  for (const std::string& input : ListInputs(inputs)) {
    if (!twin.IsSameInput((folder / input).lexically_normal(), compiled)) return false;
  }
  const absl::StatusOr<std::string> bytes = ReadFile(made);
  return bytes.ok() && ReplaceFile(list, twin.Leave(inputs)).ok() &&
         ReplaceFile(object, *bytes).ok();
}

}  // namespace jdbg::agent

#include "client/lib/build/profile_rules.h"

#include <re2/re2.h>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "client/lib/build/profiles.h"
#include "proto/json.h"

namespace jdbg {
namespace {

constexpr const char* kHoldScript =
#include "client/lib/build/hold_profile.cmake.inc"
    ;

// What the user gives is no flag of the project's.
bool IsGiven(const BuildSettings& settings, const std::string& variable) {
  const RE2 setting(absl::StrCat("(^|^-D)", variable, "[:=]"));
  const auto sets = [&](const std::string& word) { return RE2::PartialMatch(word, setting); };
  return std::ranges::any_of(settings.cmake_options, sets) ||
         std::ranges::any_of(settings.defines, sets);
}

}  // namespace

ProfileRules::ProfileRules(const BuildSettings& settings, const Platform& platform,
                           const Path& folder)
    : is_on_(!settings.keeps_flags && !IsGiven(settings, "CMAKE_BUILD_TYPE")) {
  rules_.set_profile(settings.profile);
  if (!IsGiven(settings, "CMAKE_CUDA_ARCHITECTURES")) rules_.set_sm(platform.sm);
  // cuda-gdb 11 names the wrong file from DWARF 5, and 10 cannot read it.
  rules_.set_needs_dwarf_4(!platform.cuda.empty() && IsOlder(platform.cuda, "12"));
  rules_.set_notes_file(folder / "jdbg-overridden.txt");
  rules_.set_calls_folder(folder / "jdbg-nvcc-calls");
}

std::string ProfileRules::Identity() const {
  // Raise it when agent/compilers gives a compiler other flags.
  constexpr int kRevision = 2;
  return absl::StrCat(kRevision, is_on_, rules_.needs_dwarf_4());
}

std::string ProfileRules::CmakeScript() const {
  if (!is_on_) return "";
  return absl::StrCat("set(JDBG_HELD_CMAKE_BUILD_TYPE ",
                      CmakeVariables(rules_.profile(), 0).at("CMAKE_BUILD_TYPE"), ")\n",
                      "set(JDBG_HELD_CMAKE_CUDA_ARCHITECTURES ", rules_.sm(), ")\n", kHoldScript);
}

std::vector<std::string> ProfileRules::Wrap(const Path& agent,
                                            std::vector<std::string> command) const {
  if (is_on_)
    command.insert(command.begin(),
                   {agent, "build", ToJson(rules_, JsonStyle::kStored).value_or("")});
  return command;
}

std::string ProfileRules::Summarize(const std::string& notes) const {
  const std::vector<std::string> lines = SplitLines(Printable(notes));
  const std::set<std::string, decltype(&IsOlder)> distinct(lines.begin(), lines.end(), IsOlder);
  if (distinct.empty()) return "";
  return absl::StrCat("the profile ", rules_.profile(), " overrode the project's ",
                      absl::StrJoin(distinct, ", "), "; --keep-flags leaves them");
}

}  // namespace jdbg

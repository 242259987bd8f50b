#include "agent/compilers/compiler_call.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "agent/compilers/flag_rewriter.h"
#include "agent/compilers/nvcc_calls.h"
#include "agent/compilers/object_reuse.h"
#include "base/environment.h"
#include "base/status.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/unnamed_file.h"
#include "proto/json.h"

// NOLINTNEXTLINE: the linker names them.
extern "C" const char _binary_libjdbg_compiler_hook_so_start[],
    _binary_libjdbg_compiler_hook_so_end[];  // NOLINT

namespace jdbg::agent {
namespace {

constexpr const char* kHookVariable = "JDBG_COMPILER_HOOK";
constexpr const char* kLibraryVariable = "JDBG_COMPILER_LIBRARY";
constexpr const char* kRulesVariable = "JDBG_COMPILER_RULES";

absl::StatusOr<UnnamedFile> Hold(absl::string_view bytes) {
  ASSIGN_OR_RETURN(UnnamedFile file, UnnamedFile::Create());
  ASSIGN_OR_RETURN(const Fd writer, OpenFile(file.path(), O_WRONLY));
  if (!WriteAll(writer.get(), bytes)) return ErrnoError("write to the temporary folder");
  return file;
}

// CMake tries the compiler.
bool IsTrial(const CompilerCall& call) {
  static const LazyRE2 kTrial = {R"(/CMakeFiles/(CMakeTmp|CMakeScratch|\d[^/]*/Compiler))",
                                 RE2::Latin1};
  return RE2::PartialMatch(std::filesystem::current_path().native(), *kTrial) ||
         std::ranges::count(call.arguments, "__cmake_determine_cuda") > 0;
}

void NoteOverridden(const v1::CompilerRules& rules, const CompilerCall& call) {
  if (call.overridden.empty() || IsTrial(call)) return;
  const absl::StatusOr<Fd> notes = OpenFile(rules.notes_file(), O_WRONLY | O_CREAT | O_APPEND);
  for (const std::string& note : call.overridden) {
    if (!notes.ok() || !WriteAll(notes->get(), note + "\n")) return;
  }
}

bool HasErrorsAtExit(const Path& nvcc) {
  static const LazyRE2 kRelease = {R"(release (\d+\.\d+))"};
  const absl::StatusOr<CommandResult> told = RunAndCapture({.arguments = {nvcc, "--version"}});
  std::string release;
  return told.ok() && RE2::PartialMatch(told->output, *kRelease, &release) &&
         !IsOlder(release, "12.6");
}

}  // namespace

absl::StatusOr<int> RunBuild(const std::string& rules, const std::vector<std::string>& command) {
  // Their paths have no space, which LD_PRELOAD cannot hold.
  ASSIGN_OR_RETURN(const UnnamedFile library,
                   Hold({_binary_libjdbg_compiler_hook_so_start,
                         reinterpret_cast<uintptr_t>(_binary_libjdbg_compiler_hook_so_end) -
                             reinterpret_cast<uintptr_t>(_binary_libjdbg_compiler_hook_so_start)}));
  ASSIGN_OR_RETURN(const UnnamedFile rules_file, Hold(rules));
  Environment environment = CurrentEnvironment();
  environment[kHookVariable] = absl::StrCat("/proc/", getpid(), "/exe");
  environment[kLibraryVariable] = library.path();
  environment[kRulesVariable] = rules_file.path();
  // A compiler cache sees only the project's flags, and would serve these objects to its own
  // builds.
  for (const char* list : {"CCACHE_EXTRAFILES", "SCCACHE_EXTRAFILES"})
    AppendToPath(rules_file.path(), list, environment);
  AppendToPath(library.path(), "LD_PRELOAD", environment);
  AppendToPath("verify_asan_link_order=0", "ASAN_OPTIONS", environment);
  ASSIGN_OR_RETURN(const ExitStatus exit, Run({.arguments = command, .environment = environment}));
  return exit.ShellCode();
}

absl::Status RunCompiler(const std::vector<std::string>& words) {
  v1::CompilerRules rules;
  ASSIGN_OR_RETURN(const std::string json, ReadFile(GetEnv(kRulesVariable)));
  if (!ParseJson(json, rules)) return absl::DataLossError("the rules of the build are damaged");
  CompilerCall call = ApplyRules(rules, {words[0], {words.begin() + 2, words.end()}});
  NoteOverridden(rules, call);

  // The compiler's own children are its own business.
  const std::string others =
      absl::StrReplaceAll(GetEnv("LD_PRELOAD"), {{GetEnv(kLibraryVariable), ""}});
  setenv("LD_PRELOAD", others.c_str(), 1);
  unsetenv(kHookVariable);

  if (call.wants_errors_at_exit && HasErrorsAtExit(call.program))
    call.arguments.emplace_back(kErrorsAtExitFlag);
  if (rules.has_reuse() && ReuseObject(rules.reuse(), call)) return absl::OkStatus();
  if (rules.offers_objects()) OfferObject(call);
  if (call.program.filename() == "nvcc" && !IsTrial(call)) NoteNvccCall(rules.calls_folder(), call);
  std::signal(SIGPIPE, SIG_DFL);
  // clang takes its language from its name.
  std::string name = call.program == words[0] ? words[1] : call.program.string();
  std::vector<char*> pointers = {name.data()};
  for (std::string& word : call.arguments) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(call.program.c_str(), pointers.data());
  return ErrnoError("start " + call.program.string());
}

}  // namespace jdbg::agent

#include "client/lib/ci/suite_folder.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/shell.h"
#include "base/text.h"

namespace jdbg::ci {
namespace {

// CMake tries to ask for the GPUs whenever it has an emulator, and jdbg knows them.
constexpr const char* kEmulatorStart = R"(#!/bin/sh
case $1 in *CMakeDetermineCUDACompilerABI* | */CMakeDetermineCompilerABI_CUDA*) exit 1 ;; esac
unset LD_PRELOAD JDBG_COMPILER_HOOK
exec )";

}  // namespace

absl::StatusOr<Fd> SuiteFolder::Begin(const Job& job) const {
  ASSIGN_OR_RETURN(Fd lock,
                   job.Lock(Path(folder_) += ".lock", "another build or test of this checkout"));
  RETURN_IF_ERROR(RemoveTree(folder_));
  RETURN_IF_ERROR(MakeFolders(folder_, S_IRWXU));
  RETURN_IF_ERROR(ReplaceFile(marker(), absl::StrCat(getpid(), " ", absl::GetCurrentTimeNanos())));
  const std::string run =
      ShellJoin({std::filesystem::read_symlink("/proc/self/exe"), "run", "--suite", folder_});
  RETURN_IF_ERROR(ReplaceFile(emulator(), kEmulatorStart + run + " -- \"$@\"\n", S_IRWXU));
  return lock;
}

void SuiteFolder::AwaitSlots() const {
  for (const Path& file : ListFolder(folder_)) {
    if (file.filename().string().starts_with("slot.")) LockFile(file, LOCK_EX).IgnoreError();
  }
}

void SuiteFolder::MarkLost(const std::string& target, absl::string_view cause) const {
  if (!WhyLost(target)) ReplaceFile(folder_ / ("lost." + target), Printable(cause)).IgnoreError();
}

std::optional<std::string> SuiteFolder::WhyLost(const std::string& target) const {
  absl::StatusOr<std::string> cause = ReadFile(folder_ / ("lost." + target));
  return cause.ok() ? std::optional(*std::move(cause)) : std::nullopt;
}

}  // namespace jdbg::ci

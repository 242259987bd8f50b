#include "client/lib/build/build_place.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "client/lib/build/sources.h"
#include "client/lib/build/sysroot.h"

namespace jdbg {
namespace {

// No program from a compiler with this glibc, or a later one, starts on an earlier one.
constexpr const char* kGlibcBreak = "2.34";

bool HasKernels(const Project& project) {
  return std::ranges::any_of(
      ListSources(project, SourceUse::kBuild).value_or(Sources()).roots,
      [](const Root& root) { return root.destination.extension() == ".cu"; });
}

// The end of a sentence, which may be empty. Nothing if a build does without.
std::optional<std::string> WhyMirror(const BuildRequest& request, const Compilers& compilers) {
  const Platform& platform = request.platform;
  if (!platform.glibc.empty() &&
      (IsOlder(platform.glibc, kGlibcBreak) || IsOlder(platform.glibc, compilers.Glibc())))
    return ", since its glibc is " + platform.glibc;
  if (compilers.wants_mirror && HasKernels(request.project)) return ", for its CUDA runtime";
  return request.project.build.sysroot_folders.empty() ? std::nullopt : std::optional("");
}

// If no mirror could cure the lack, none is made.
bool LacksCuda(const BuildRequest& request, const Compilers& compilers) {
  return !compilers.cuda_obstacle.ok() && !compilers.wants_mirror && HasKernels(request.project);
}

}  // namespace

bool MovesToBoard(const BuildRequest& request, const absl::Status& lack, bool needs_cuda) {
  const Platform& platform = request.platform;
  if (!request.project.build.place.empty() || platform.is_local || !platform.has_compiler ||
      (needs_cuda && !platform.has_toolkit))
    return false;
  request.job().Tell(absl::StrCat(
      "the board will build, because on this machine ",
      absl::StrReplaceAll(lack.message(), {{"\nInstall", "\nFor faster builds, install"},
                                           {" Or use --build-on board.", ""}})));
  return true;
}

absl::StatusOr<std::optional<Compilers>> ChooseBuildPlace(BuildRequest& request) {
  const Project& project = request.project;
  Platform& platform = request.platform;
  // On `local`, both would be one folder.
  if (project.build.place == "board" && !(platform.is_local && request.for_tests))
    return std::nullopt;
  if (!project.is_opaque() && !FindExecutable("cmake", GetEnv("PATH"))) {
    const absl::Status lack =
        absl::NotFoundError("cmake is not installed\nInstall the package cmake.");
    if (MovesToBoard(request, lack, false)) return std::nullopt;
    return lack;
  }
  const Sysroot sysroot(request.jdbg_home, platform.target);
  // Without g++ it has no headers. The preflight check tells if the host's own are too new.
  const bool can_mirror = !platform.is_local && platform.has_compiler;
  const bool has_mirror = can_mirror && sysroot.IsUsable(platform, project.build.sysroot_folders);
  if (has_mirror) platform.sysroot = sysroot.root();
  absl::StatusOr<Compilers> compilers = Compilers::Choose(platform);
  if (!compilers.ok() ? MovesToBoard(request, compilers.status(), false)
                      : LacksCuda(request, *compilers) &&
                            MovesToBoard(request, compilers->cuda_obstacle, true)) {
    platform.sysroot.clear();
    return std::nullopt;
  }
  if (!compilers.ok() || !can_mirror || has_mirror) return compilers;
  const std::optional<std::string> reason = WhyMirror(request, *compilers);
  if (!reason && !sysroot.exists()) return compilers;
  request.job().Tell(absl::StrCat("mirroring the headers and libraries of '", platform.target, "'",
                                  reason.value_or(""), "; `jdbg sysroot` keeps them up to date"));
  ASSIGN_OR_RETURN(AgentClient* const agent, request.connect());
  RETURN_IF_ERROR(sysroot.Update(*agent, platform, project.build.sysroot_folders).status());
  platform.sysroot = sysroot.root();
  return Compilers::Choose(platform);
}

}  // namespace jdbg

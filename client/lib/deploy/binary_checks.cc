#include "client/lib/deploy/binary_checks.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "proto/findings.h"

namespace jdbg {
namespace {

constexpr const char* kGpuCheck = "GPU code";
constexpr const char* kDebugCheck = "debug information";

// From worst to best.
enum class Fit { kNone, kPtx, kEarlierCubin, kExact };

Fit FitOf(const FatbinEntry& entry, const v1::Gpu& gpu) {
  if (entry.sm > gpu.sm()) return Fit::kNone;
  if (entry.is_ptx) return Fit::kPtx;
  if (entry.sm / 10 != gpu.sm() / 10) return Fit::kNone;
  // NVIDIA promises that an earlier cubin of the same family runs, but not on a Jetson.
  return entry.sm == gpu.sm() || !gpu.integrated() ? Fit::kExact : Fit::kEarlierCubin;
}

std::string DescribeCode(const std::vector<FatbinEntry>& code) {
  std::set<std::pair<bool, uint32_t>> kinds;
  for (const FatbinEntry& entry : code) kinds.emplace(entry.is_ptx, entry.sm);
  return absl::StrJoin(kinds, ", ", [](std::string* out, const auto& kind) {
    absl::StrAppend(out, kind.first ? "PTX for compute_" : "sm_", kind.second);
  });
}

// The names of a cubin's sections come first, so this seldom reads far.
bool HasLines(const FatbinEntry& entry) {
  constexpr absl::string_view kSection(".debug_line\0", 12);
  return entry.is_packed() ? absl::StrContains(entry.Unpack().value_or(""), kSection)
                           : absl::StrContains(entry.stored, kSection);
}

}  // namespace

Verdict CheckCpu(const Cpu& cpu, const std::string& board, const std::string& architecture) {
  const absl::StatusOr<Cpu> own = FindCpu(architecture);
  if (!own.ok() || own->Runs(cpu)) return std::nullopt;
  return Failed(
      "CPU", absl::StrCat("built for another CPU, ", cpu.name, "; '", board, "' is ", architecture),
      absl::StrCat("Build it with `jdbg build`, or with ", own->Tool("g++"), "."));
}

Verdict CheckVersions(const std::vector<std::string>& needed,
                      const v1::FindLibrariesResponse::Library& library, const std::string& board) {
  const auto& defined = library.versions();
  std::string missing;
  for (const std::string& version : needed) {
    const bool is_defined = std::ranges::find(defined, version) != defined.end();
    if (!is_defined && IsOlder(missing, version)) missing = version;
  }
  // The loader only warns of a library without versions.
  if (missing.empty() || defined.empty()) return std::nullopt;

  const std::string family = missing.substr(0, missing.find('_') + 1);
  std::string newest = "none";
  for (const std::string& version : defined) {
    const bool is_numbered = absl::StartsWith(version, family) && version.size() > family.size() &&
                             absl::ascii_isdigit(version[family.size()]);
    if (is_numbered && (newest == "none" || IsOlder(newest, version))) newest = version;
  }
  const char* const fix =
      "Build it against the board's own libraries: `jdbg sysroot`, then `jdbg deploy`.";
  if (family == "GLIBC_" && !library.release().empty()) {
    return Failed("glibc",
                  absl::StrCat("needs glibc ", absl::StripPrefix(missing, family), "; '", board,
                               "' has ", library.release()),
                  fix);
  }
  return Failed(
      "library version",
      absl::StrCat("needs ", missing, " of ", library.name(), "; '", board, "' has ", newest), fix);
}

Verdict CheckGpuCode(const std::vector<FatbinEntry>& code, const std::vector<v1::Gpu>& gpus,
                     const std::string& board) {
  if (code.empty() || gpus.empty() || gpus.front().sm() == 0) return std::nullopt;
  Fit best = Fit::kNone;
  for (const v1::Gpu& gpu : gpus) {
    for (const FatbinEntry& entry : code) best = std::max(best, FitOf(entry, gpu));
  }
  if (best == Fit::kExact) return std::nullopt;
  const uint32_t sm = gpus.front().sm();
  const std::string cause = absl::StrCat("has no cubin for sm_", sm, ", the GPU of '", board,
                                         "', only ", DescribeCode(code));
  const std::string fix =
      absl::StrCat("Build it with -arch=sm_", sm,
                   ". In CMake, leave CUDA_ARCHITECTURES to jdbg, or add ", sm, ".");
  if (best == Fit::kNone) return Failed(kGpuCheck, cause + "; no kernel of it can run", fix);
  return Warning(
      kGpuCheck,
      cause + (best == Fit::kPtx ? "; the first launch compiles that, which can take minutes"
                                 : "; a Jetson may refuse that"),
      fix);
}

Verdict CheckCudaVersion(int cuda, const v1::Identity& identity, const std::string& board) {
  // A later toolkit on the board brings its own driver.
  const std::string& newest =
      IsOlder(identity.driver_cuda(), identity.cuda()) ? identity.cuda() : identity.driver_cuda();
  if (identity.driver_cuda().empty() || cuda <= std::atoi(newest.c_str())) return std::nullopt;
  return Failed(kGpuCheck,
                absl::StrCat("is built with CUDA ", cuda, ", and the driver of '", board,
                             "' is for ", newest),
                "Build it with the nvcc of CUDA " + newest + ", or with --build-on board.");
}

Verdict CheckDebugInformation(const ElfImage& image, const std::vector<FatbinEntry>& code) {
  if (!image.HasDebugInformation()) {
    return Warning(kDebugCheck, "has no debug information, so breakpoints and crashes get no lines",
                   "Build it with -g, and -G for its kernels. In CMake, leave CMAKE_BUILD_TYPE to "
                   "jdbg.");
  }
  // The user's own code is linked first. A library's cubins may be thousands.
  constexpr int kCubinsExamined = 8;
  int examined = 0;
  for (const FatbinEntry& entry : code) {
    if (entry.is_ptx) continue;
    if (HasLines(entry)) return std::nullopt;
    if (++examined == kCubinsExamined) break;
  }
  if (examined == 0) return std::nullopt;
  return Warning(kDebugCheck,
                 "its kernels have no line information, so no breakpoint stops in them",
                 "Build it with -G, or with -lineinfo to keep its speed.");
}

}  // namespace jdbg

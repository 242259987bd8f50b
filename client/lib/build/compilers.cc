#include "client/lib/build/compilers.h"

#include <re2/re2.h>

#include <algorithm>
#include <climits>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/cuda_toolkits.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace jdbg {
namespace {

constexpr int kOldestGcc = 4;
constexpr int kNewestGcc = 30;

int MajorOf(const std::string& version) { return std::atoi(version.c_str()); }

// Nothing if it fails.
std::string Ask(const std::vector<std::string>& arguments) {
  const absl::StatusOr<CommandResult> result =
      RunAndCapture({.arguments = arguments}, absl::Seconds(30));
  return result.ok() && result->exit.ok() ? result->output : "";
}

// The nvcc on PATH may be a script that starts the real one, which knows where it is.
Path TopOf(const Path& nvcc) {
  const absl::StatusOr<CommandResult> steps = RunAndCapture(
      {.arguments = {nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null"}}, absl::Seconds(30));
  std::string folder = nvcc.parent_path();
  if (steps.ok()) RE2::PartialMatch(steps->errors, R"(#\$ _HERE_=(.+))", &folder);
  return std::filesystem::weakly_canonical(folder / nvcc.filename()).parent_path().parent_path();
}

struct Toolkit {
  static Toolkit Of(const Path& nvcc) {
    Toolkit toolkit{nvcc, TopOf(nvcc)};
    RE2::PartialMatch(Ask({nvcc, "--version"}), R"(release (\d+\.\d+))", &toolkit.version);
    return toolkit;
  }

  bool Builds(uint32_t sm) const {
    // Before CUDA 11, nvcc lists its GPUs only in its help.
    std::string known = Ask({nvcc, "--list-gpu-code"});
    if (known.empty()) known = Ask({nvcc, "--help"});
    return sm == 0 || RE2::PartialMatch(known, absl::StrCat(R"(\bsm_)", sm, R"(\b)"));
  }

  int NewestGcc() const {
    int newest = INT_MAX;
    RE2::PartialMatch(ReadFile(top / "include/crt/host_config.h").value_or(""),
                      R"(#if __GNUC__ > (\d+)[^\n]*\s+#error -- unsupported GNU)", &newest);
    return newest;
  }

  Path nvcc;
  Path top;
  std::string version;
};

std::string TargetFolderName(const Cpu& cpu, const std::string& cuda) {
  if (cpu.name == "armhf") return "armv7-linux-gnueabihf";
  return cpu.name == "aarch64" && MajorOf(cuda) >= 13 ? "sbsa-linux" : cpu.name + "-linux";
}

// NVIDIA's packages of a CUDA version for this platform.
std::string Packages(const Platform& platform, const std::string& cuda, bool with_nvcc) {
  const std::string suffix = absl::StrReplaceAll(cuda, {{".", "-"}});
  std::vector<std::string> names;
  if (with_nvcc) names.push_back("cuda-toolkit-" + suffix);
  if (!platform.cpu.is_host()) {
    const bool is_sbsa = TargetFolderName(platform.cpu, cuda) == "sbsa-linux";
    names.push_back(absl::StrCat("cuda-cross-", is_sbsa ? "sbsa" : platform.cpu.name, "-", suffix));
  }
  return absl::StrJoin(names, " and ");
}

absl::Status NoNvcc(const Platform& platform, const std::string& cause) {
  const std::string what = platform.cuda.empty()
                               ? "the CUDA toolkit of the board's version"
                               : "NVIDIA's " + Packages(platform, platform.cuda, true);
  return absl::NotFoundError(absl::StrCat(
      cause, "\nInstall ", what, ", or set CUDACXX to its nvcc. Or use --build-on board."));
}

// The board's own version is best, then the nearest earlier one, which its driver also runs.
bool IsBetter(const std::string& cuda, const Toolkit& a, const Toolkit& b) {
  const bool a_is_newer = IsOlder(cuda, a.version);
  if (a_is_newer != IsOlder(cuda, b.version)) return !a_is_newer;
  return a_is_newer ? IsOlder(a.version, b.version) : IsOlder(b.version, a.version);
}

absl::StatusOr<Toolkit> ChooseToolkit(const Platform& platform, const Path& root) {
  const std::string chosen = GetEnv("CUDACXX");
  std::vector<Toolkit> toolkits;
  if (chosen.empty()) {
    for (const Path& nvcc : FindCudaTools("nvcc", GetEnv("PATH"), root)) {
      toolkits.push_back(Toolkit::Of(std::filesystem::absolute(nvcc)));
    }
  } else if (const std::optional<Path> nvcc = FindExecutable(chosen, GetEnv("PATH"))) {
    toolkits.push_back(Toolkit::Of(std::filesystem::absolute(*nvcc)));
  } else {
    return absl::NotFoundError("CUDACXX is " + chosen +
                               ", which is not a program\nFix it, or unset it.");
  }
  if (toolkits.empty()) return NoNvcc(platform, "nvcc is not installed");
  if (!platform.cuda.empty()) {
    std::ranges::stable_sort(toolkits, std::bind_front(IsBetter, platform.cuda));
  }
  std::vector<std::string> causes;
  for (const Toolkit& toolkit : toolkits) {
    if (!toolkit.Builds(platform.sm)) {
      causes.push_back(absl::StrCat(toolkit.nvcc.string(), " cannot build for sm_", platform.sm));
    } else if (chosen.empty() && platform.is_jetson && !platform.cuda.empty() &&
               MajorOf(toolkit.version) > MajorOf(platform.cuda)) {
      causes.push_back(absl::StrCat(toolkit.nvcc.string(), " is of CUDA ", toolkit.version,
                                    ", and '", platform.target, "' has ", platform.cuda));
    } else {
      return toolkit;
    }
  }
  return NoNvcc(platform, absl::StrJoin(causes, "; "));
}

// conda's nvcc looks for its own programs in the target's folder too.
absl::Status JoinTargets(const Path& board, const Path& host, const Path& joined) {
  RETURN_IF_ERROR(MakeFolders(joined));
  for (const Path& part : {board / "include", board / "lib", host / "bin", host / "nvvm"}) {
    RETURN_IF_ERROR(ReplaceLink(joined / part.filename(), part));
  }
  return absl::OkStatus();
}

// The headers and runtime for the board's CPU: those of NVIDIA's cross package, or the board's own.
absl::StatusOr<std::string> ChooseTargetFolder(const Platform& platform, const Toolkit& toolkit) {
  const std::string flags = GetEnv("CUDAFLAGS");
  if (platform.cpu.is_host() || absl::StrContains(flags, "-target-dir")) return "";
  const std::string name = TargetFolderName(platform.cpu, toolkit.version);
  const Path targets = toolkit.top / "targets";
  if (IsFile(targets / name / "include/cuda_runtime.h")) return name;
  const Path mirrored = platform.sysroot / ("usr/local/cuda-" + toolkit.version) / "targets" / name;
  if (!platform.sysroot.empty() && IsFile(mirrored / "include/cuda_runtime.h")) {
    const Path joined = platform.sysroot.parent_path() / ("cuda-" + toolkit.version);
    RETURN_IF_ERROR(JoinTargets(mirrored, toolkit.top, joined));
    // nvcc takes only a path from its own folder of targets.
    return std::filesystem::relative(joined, targets).string();
  }
  return absl::NotFoundError(absl::StrCat(
      toolkit.nvcc.string(), " has no CUDA runtime for ", platform.architecture,
      "\nInstall NVIDIA's ", Packages(platform, toolkit.version, false),
      toolkit.version == platform.cuda ? ", or run `jdbg sysroot` to use the board's" : "",
      ". Or use --build-on board."));
}

// Of the default compiler and those with a version in their names, the first that is old enough.
std::optional<std::string> FindSuffix(const Cpu& cpu, int newest) {
  std::vector<std::string> suffixes = {""};
  for (int major = kNewestGcc; major >= kOldestGcc; --major) {
    suffixes.push_back(absl::StrCat("-", major));
  }
  for (const std::string& suffix : suffixes) {
    const std::string compiler = cpu.Tool("g++" + suffix);
    if (FindExecutable(compiler, GetEnv("PATH")) &&
        MajorOf(Ask({compiler, "-dumpversion"})) <= newest) {
      return suffix;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> Compilers::TargetFlags() const {
  if (target_folder.empty()) return {};
  return {"-target-dir", target_folder};
}

std::vector<std::string> Compilers::NvccCommand() const {
  std::vector<std::string> words = TargetFlags();
  words.insert(words.begin(), nvcc);
  if (!cxx.empty()) words.insert(words.end(), {"-ccbin", cxx});
  return words;
}

std::string Compilers::Glibc() const {
  std::string minor;
  RE2::PartialMatch(Ask({c.empty() ? "cc" : c, "-include", "features.h", "-dM", "-E", "-"}),
                    R"(__GLIBC_MINOR__ (\d+))", &minor);
  return minor.empty() ? "" : "2." + minor;
}

absl::StatusOr<Compilers> Compilers::Choose(const Platform& platform, const Path& root) {
  const Cpu& cpu = platform.cpu;
  Compilers compilers;
  const absl::StatusOr<Toolkit> toolkit = ChooseToolkit(platform, root);
  const absl::StatusOr<std::string> folder =
      toolkit.ok() ? ChooseTargetFolder(platform, *toolkit) : toolkit.status();
  compilers.cuda_obstacle = folder.status();
  if (folder.ok()) {
    compilers.nvcc = toolkit->nvcc;
    compilers.target_folder = *folder;
    compilers.toolkit = toolkit->top;
    if (!folder->empty())
      compilers.cuda_folder = (toolkit->top / "targets" / *folder).lexically_normal();
  }
  compilers.wants_mirror =
      toolkit.ok() && !folder.ok() && platform.has_toolkit && toolkit->version == platform.cuda;

  const bool is_native = cpu.is_host() && platform.sysroot.empty();
  if (is_native && !(GetEnv("CXX") + GetEnv("CUDAHOSTCXX")).empty()) return compilers;
  const bool takes_any =
      !folder.ok() || absl::StrContains(GetEnv("CUDAFLAGS"), "allow-unsupported");
  const int newest = takes_any ? INT_MAX : toolkit->NewestGcc();
  std::optional<std::string> suffix = FindSuffix(cpu, newest);
  if (!suffix && !takes_any) {
    compilers.cuda_obstacle = absl::NotFoundError(absl::StrCat(
        compilers.nvcc, " takes no g++ later than ", newest, "\nInstall the package ",
        cpu.Package(absl::StrCat("g++-", newest)),
        ", or set CROSS_COMPILE to such a compiler's prefix. Or use --build-on board."));
    suffix = FindSuffix(cpu, INT_MAX);
  }
  if (!suffix) {
    return absl::NotFoundError(absl::StrCat(cpu.Tool("g++"),
                                            " is not installed\nInstall the package ",
                                            cpu.Package("g++"), ". Or use --build-on board."));
  }
  if (is_native && suffix->empty()) return compilers;
  compilers.c = cpu.Tool("gcc" + *suffix);
  compilers.cxx = cpu.Tool("g++" + *suffix);
  return compilers;
}

}  // namespace jdbg

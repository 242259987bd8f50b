#include "client/lib/build/toolchain.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/shell.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "client/lib/build/profiles.h"
#include "client/lib/build/sysroot.h"
#include "proto/fields.h"

namespace jdbg {
namespace {

constexpr const char* kNvccWanted = "nvcc-was-wanted";

class Writer {
 public:
  Writer(const Project& project, const Platform& platform, Toolchain& toolchain)
      : project_(project), platform_(platform), out_(toolchain), compilers_(toolchain.compilers) {}

  absl::Status Run() {
    RETURN_IF_ERROR(MakeFolders(out_.folder / "bin"));
    RETURN_IF_ERROR(RemoveTree(out_.folder / kNvccWanted));
    if (!platform_.sysroot.empty()) RETURN_IF_ERROR(WrapCompilers());
    RETURN_IF_ERROR(WriteNvcc());
    RETURN_IF_ERROR(WriteCmakeFile());
    out_.identity += out_.rules.Identity();
    SetEnvironments();
    if (!platform_.cpu.is_host()) SetCrossRules();
    return absl::OkStatus();
  }

 private:
  // A build takes a newer file for a change.
  absl::Status Put(const Path& file, const std::string& text, mode_t mode) {
    out_.identity += text;
    return ReadFile(file).value_or("") == text ? absl::OkStatus() : ReplaceFile(file, text, mode);
  }

  absl::Status WrapCompilers() {
    ASSIGN_OR_RETURN(const SysrootLayout layout, SysrootLayout::Of(platform_));
    out_.identity += Sysroot::RevisionOf(platform_.sysroot);
    RETURN_IF_ERROR(Wrap(compilers_.c, layout, {}));
    ASSIGN_OR_RETURN(std::vector<Path> headers, ChooseCxxHeaders(layout));
    return Wrap(compilers_.cxx, layout, std::move(headers));
  }

  // A compiler cannot read a later one's headers. But what it builds with its own runs on the later
  // one's library.
  absl::StatusOr<std::vector<Path>> ChooseCxxHeaders(const SysrootLayout& layout) const {
    ASSIGN_OR_RETURN(
        const CommandResult told,
        RunAndCapture({.arguments = {compilers_.cxx, "-xc++", "-dM", "-E", "-v", "-"}}));
    int major = 0;
    RE2::PartialMatch(told.output, R"(#define __GNUC__ (\d+))", &major);
    if (major >= std::atoi(layout.gcc_version.c_str())) return layout.cxx_headers;
    std::vector<Path> own;
    for (const std::string& line : SplitLines(told.errors)) {
      if (line.starts_with(" /") && absl::StrContains(line, "/c++/"))
        own.emplace_back(line.substr(1));
    }
    return own;
  }

  // Puts a script in the compiler's place that gives it the mirror's folders instead of its own.
  absl::Status Wrap(std::string& compiler, const SysrootLayout& layout, std::vector<Path> headers) {
    ASSIGN_OR_RETURN(const CommandResult own,
                     RunAndCapture({.arguments = {compiler, "-print-file-name=include"}}));
    const Path own_headers = std::string(absl::StripAsciiWhitespace(own.output));
    headers.insert(headers.end(), {own_headers, own_headers.string() + "-fixed"});
    headers.insert(headers.end(), layout.c_headers.begin(), layout.c_headers.end());

    std::vector<std::string> flags = {"--sysroot=" + platform_.sysroot.string(), "-nostdinc"};
    for (const Path& folder : headers) flags.insert(flags.end(), {"-idirafter", folder});
    // -B puts a folder ahead of the compiler's own, and behind those of the project.
    for (const Path& folder : layout.libraries) flags.push_back("-B" + folder.string() + "/");
    for (const auto* folders : {&layout.libraries, &layout.more_libraries}) {
      for (const Path& folder : *folders) {
        flags.insert(flags.end(), {"-Xlinker", "-rpath-link=" + folder.string()});
      }
    }
    const Path real = FindExecutable(compiler, GetEnv("PATH")).value_or(compiler);
    compiler = out_.folder / "bin" / real.filename();
    return Put(compiler,
               absl::StrCat("#!/bin/sh\nexec ", ShellQuote(real.string()), " \"$@\" ",
                            ShellJoin(flags), "\n"),
               0755);
  }

  // For builds that call nvcc by name. Where none fits, it keeps them from finding a wrong one.
  absl::Status WriteNvcc() {
    std::string body;
    if (compilers_.cuda_obstacle.ok()) {
      body = "exec " + ShellJoin(compilers_.NvccCommand()) + " \"$@\"";
    } else {
      compilers_.nvcc = out_.folder / "bin/nvcc";
      body = absl::StrCat(": >", ShellQuote((out_.folder / kNvccWanted).string()),
                          "\necho 'nvcc: none here fits the board' >&2\nexit 1");
    }
    return Put(out_.folder / "bin/nvcc", "#!/bin/sh\n" + body + "\n", 0755);
  }

  absl::Status WriteCmakeFile() {
    std::string text = "# jdbg wrote this, and writes it again.\n";
    const auto set = [&](const std::string& name, const std::string& value, const char* more = "") {
      if (!value.empty()) absl::StrAppend(&text, "set(", name, " ", CmakeQuote(value), more, ")\n");
    };
    const auto include = [&](const std::string& name) {
      ASSIGN_OR_RETURN(const Path file, FindToolchainFile(name));
      absl::StrAppend(&text, "include(", CmakeQuote(file), ")\n");
      return absl::OkStatus();
    };
    set("CMAKE_C_COMPILER", compilers_.c);
    set("CMAKE_CXX_COMPILER", compilers_.cxx);
    set("CMAKE_CUDA_HOST_COMPILER", compilers_.cxx);
    if (!platform_.sysroot.empty()) {
      set("CMAKE_SYSROOT", platform_.sysroot);
      absl::StrAppend(&text, "list(APPEND CMAKE_FIND_ROOT_PATH ", CmakeQuote(project_.root), ")\n");
      if (compilers_.cuda_obstacle.ok()) {
        const Path toolkit =
            std::filesystem::canonical(compilers_.nvcc).parent_path().parent_path();
        // Only a toolkit's own folder. Debian's nvcc is in /usr.
        if (IsFolder(toolkit / "targets")) {
          absl::StrAppend(&text, "list(APPEND CMAKE_FIND_ROOT_PATH ", CmakeQuote(toolkit), ")\n");
        }
      }
      RETURN_IF_ERROR(include("sysroot"));
    }
    if (!platform_.cpu.is_host()) RETURN_IF_ERROR(include(platform_.cpu.name));
    for (const auto& [name, value] : CmakeVariables(project_.build.profile, platform_.sm)) {
      // A new cache entry would remove what the project has set before project().
      if (name == "CMAKE_CUDA_ARCHITECTURES")
        absl::StrAppend(&text, "if(NOT DEFINED ", name, ")\n");
      set(name, value, R"( CACHE STRING "")");
      if (name == "CMAKE_CUDA_ARCHITECTURES") text += "endif()\n";
    }
    // FindCUDA looks for neither in a cross build.
    if (!platform_.cpu.is_host()) set("CUDA_TOOLKIT_ROOT_DIR", compilers_.toolkit);
    set("CUDA_TOOLKIT_TARGET_DIR", compilers_.cuda_folder);
    text += out_.rules.CmakeScript();
    out_.cmake_file = out_.folder / "toolchain.cmake";
    return Put(out_.cmake_file, text, 0644);
  }

  void SetCrossRules() {
    v1::CompilerRules::Cross& cross = *out_.rules.rules().mutable_cross();
    *cross.mutable_nvcc() = ToField(compilers_.NvccCommand());
    cross.set_cuda_folder(compilers_.cuda_folder);
    // One that is meant to run on the board says gcc. A build command is told of $CC.
    if (!project_.is_makefile()) return;
    cross.set_c(compilers_.c);
    cross.set_cxx(compilers_.cxx);
  }

  void SetEnvironments() {
    Environment environment = CurrentEnvironment();
    environment["CUDACXX"] = compilers_.nvcc;
    if (!compilers_.cxx.empty()) {
      environment["CC"] = compilers_.c;
      environment["CXX"] = environment["CUDAHOSTCXX"] = compilers_.cxx;
    }
    PrependFlags("CUDAFLAGS", ShellJoin(compilers_.TargetFlags()), environment);
    if (IsFile(compilers_.toolkit / "bin/nvcc")) {
      // For FindCUDA, which otherwise takes the first toolkit, or in a cross build none.
      environment["CUDA_BIN_PATH"] = environment["CUDA_TOOLKIT_ROOT"] = compilers_.toolkit;
      environment["CUDA_NVCC_EXECUTABLE"] = compilers_.nvcc;
    }
    AllowOldCmakeLists(environment);
    if (project_.build.shows_commands) environment["VERBOSE"] = "1";
    out_.for_cmake = environment;

    AddCompilerFlags(project_.build.profile, platform_.sm, environment);
    environment["NVCC"] = "nvcc";
    environment["PATH"] = absl::StrCat((out_.folder / "bin").string(), ":", environment["PATH"]);
    environment["CMAKE_TOOLCHAIN_FILE"] = out_.cmake_file;
    environment["JDBG_SYSROOT"] = platform_.sysroot;
    if (!platform_.cpu.is_host()) {
      environment["CROSS_COMPILE"] = platform_.cpu.Tool("");
      environment["AR"] = platform_.cpu.Tool("ar");
    }
    if (!platform_.sysroot.empty()) {
      // By name, since make would split a path that has spaces.
      environment["CC"] = Path(compilers_.c).filename();
      environment["CXX"] = Path(compilers_.cxx).filename();
      const std::string usr = platform_.sysroot / "usr";
      environment["PKG_CONFIG_SYSROOT_DIR"] = platform_.sysroot;
      environment["PKG_CONFIG_LIBDIR"] =
          absl::StrCat(usr, "/local/lib/pkgconfig:", usr, "/lib/", platform_.cpu.triple,
                       "/pkgconfig:", usr, "/lib/pkgconfig:", usr, "/share/pkgconfig");
    }
    out_.for_command = std::move(environment);
  }

  const Project& project_;
  const Platform& platform_;
  Toolchain& out_;
  Compilers& compilers_;
};

}  // namespace

std::string CmakeQuote(const std::string& text) {
  return absl::StrCat(
      "\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"$", "\\$"}}), "\"");
}

absl::StatusOr<Toolchain> Toolchain::Write(const Project& project, const Platform& platform,
                                           Compilers compilers, ProfileRules rules,
                                           const Path& folder) {
  Toolchain toolchain{
      .folder = folder, .compilers = std::move(compilers), .rules = std::move(rules)};
  ASSIGN_OR_RETURN(toolchain.agent, FindAgentBinary(HostArchitecture()));
  RETURN_IF_ERROR(Writer(project, platform, toolchain).Run());
  return toolchain;
}

absl::Status Toolchain::Explain(const absl::Status& failure) const {
  const bool wanted_nvcc = !failure.ok() && IsFile(folder / kNvccWanted);
  return wanted_nvcc ? compilers.cuda_obstacle : failure;
}

}  // namespace jdbg

#include "agent/compilers/variant_compiler.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "proto/fields.h"

// NOLINTNEXTLINE: the linker names them.
extern "C" const char _binary_libjdbg_overlay_so_start[], _binary_libjdbg_overlay_so_end[];

namespace jdbg::agent {
namespace {

constexpr const char* kLibrary = "overlay.so";
constexpr const char* kPrelude = "jdbg_probes.cuh";

// Empty unless its names have one.
std::string FindPidInNames(const Path& object) {
  static const LazyRE2 kName = {R"(N(\d+)(_(?:GLOBAL__N_|INTERNAL)_\w+))", RE2::Latin1};
  static const LazyRE2 kPid = {R"(\w+_[[:xdigit:]]{8}_(\d+))"};
  size_t size = 0;
  std::string name;
  std::string pid;
  if (RE2::PartialMatch(ReadFile(object).value_or(""), *kName, &size, &name))
    RE2::FullMatch(name.substr(0, size), *kPid, &pid);
  return pid;
}

std::vector<std::string> RewriteCall(const v1::NvccCall& call,
                                     const std::map<Path, Path>& objects) {
  // These write to the build's folder, or make a probe's warning an error.
  static const LazyRE2 kDropped = {
      "-MM?D|-MP|--generate-(nonsystem-)?dependencies-with-compile|--?(keep|save-temps)|"
      "-Xfatbin=-compress.*"};
  static const LazyRE2 kDroppedWithValue = {
      "(?:-M[FT]|--dependency-(?:output|target-name)|--?keep-dir|--?Werror|--?time)(=.*)?",
      RE2::Latin1};
  std::vector<std::string> words;
  for (int i = 0; i < call.words_size(); ++i) {
    const std::string& word = call.words(i);
    const auto object = objects.find((Path(call.folder()) / word).lexically_normal());
    if (std::string value; RE2::FullMatch(word, *kDroppedWithValue, &value)) {
      i += value.empty() ? 1 : 0;
    } else if (!RE2::FullMatch(word, *kDropped)) {
      words.push_back(object == objects.end() ? word : object->second.string());
    }
  }
  // The probes and the kernels are looked for by name.
  words.insert(words.end(), {"-w", "-lineinfo", "-Xfatbin=-compress=false"});
  return words;
}

}  // namespace

absl::StatusOr<VariantCompiler> VariantCompiler::Create(const v1::VariantRequest& request) {
  ASSIGN_OR_RETURN(TempFolder folder, TempFolder::Create(std::filesystem::temp_directory_path()));
  RETURN_IF_ERROR(ReplaceFile(folder.path() / kLibrary,
                              {_binary_libjdbg_overlay_so_start,
                               reinterpret_cast<uintptr_t>(_binary_libjdbg_overlay_so_end) -
                                   reinterpret_cast<uintptr_t>(_binary_libjdbg_overlay_so_start)}));
  return VariantCompiler(request, std::move(folder));
}

absl::Status VariantCompiler::WriteOverlay(const Path& folder, const Path& note) const {
  for (int i = 0; i < request_.files_size(); ++i) {
    const v1::VariantRequest::File& file = request_.files(i);
    const Path own = folder / std::to_string(i);
    RETURN_IF_ERROR(MakeFolders(own));
    RETURN_IF_ERROR(ReplaceFile(own / Path(file.name()).filename(), file.original()));
    RETURN_IF_ERROR(ReplaceFile(own.string() + ".text", file.text()));
  }
  RETURN_IF_ERROR(ReplaceFile(folder / kPrelude, request_.prelude()));
  return ReplaceLink(folder / "started", note);
}

absl::StatusOr<Path> VariantCompiler::Run(const NotedCall& noted,
                                          const std::map<Path, Path>& objects) const {
  const Path folder =
      folder_.path() / absl::StrCat(noted.note.filename().string(), "-", objects.size());
  RETURN_IF_ERROR(WriteOverlay(folder, noted.note));
  const v1::NvccCall& call = noted.call;
  const Path output = folder / "out" / Path(call.output()).filename();
  RETURN_IF_ERROR(MakeFolders(output.parent_path()));
  std::vector<std::string> words = RewriteCall(call, objects);
  words.insert(words.end(), {"-o", output});
  if (CompilesSource(call)) words.insert(words.end(), {"-include", folder / kPrelude});

  Environment environment = ToEnvironment(call.environment());
  environment["LD_PRELOAD"] = folder_.path() / kLibrary;
  environment["JDBG_OVERLAY"] = environment["TMPDIR"] = folder;
  if (const std::string pid = FindPidInNames(call.output()); !pid.empty())
    environment["JDBG_OVERLAY_PID"] = pid;
  ASSIGN_OR_RETURN(const CommandResult result, RunAndCapture({.arguments = words,
                                                              .environment = environment,
                                                              .folder = call.folder(),
                                                              .dies_with_parent = true}));
  if (const absl::StatusOr<std::string> changed = ReadFile(folder / "changed"); changed.ok()) {
    return absl::FailedPreconditionError(Printable(Path(*changed).filename().string()) +
                                         " has changed since the program was built");
  }
  if (!result.exit.ok()) return absl::InvalidArgumentError(result.errors + result.output);
  return output;
}

}  // namespace jdbg::agent

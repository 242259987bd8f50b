#include "client/lib/deploy/stripper.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/elf_image.h"
#include "base/subprocess.h"
#include "base/temp_folder.h"
#include "client/lib/project/resources.h"

namespace jdbg {
namespace {

absl::Status RunStrip(const Cpu& cpu, const std::string& original, const Path& copy,
                      const Job& job) {
  const std::string tool = cpu.Tool("strip");
  if (!FindExecutable(tool, GetEnv("PATH"))) {
    return absl::NotFoundError(absl::StrCat("--strip needs ", tool, "\nInstall the package ",
                                            cpu.Package("binutils"), "."));
  }
  RETURN_IF_ERROR(MakeFolders(copy.parent_path(), S_IRWXU));
  ASSIGN_OR_RETURN(const TempFolder folder, TempFolder::Create(copy.parent_path()));
  const Path draft = folder.path() / "draft";
  ASSIGN_OR_RETURN(const CommandResult result,
                   job.CaptureTool({.arguments = {tool, "-o", draft, "--", original}}));
  if (!result.exit.ok()) {
    return absl::FailedPreconditionError(absl::StrCat("cannot strip ", original, ": ",
                                                      absl::StripAsciiWhitespace(result.errors),
                                                      "\nDeploy it without --strip."));
  }
  if (rename(draft.c_str(), copy.c_str()) != 0) return ErrnoError("write " + copy.string());
  return absl::OkStatus();
}

}  // namespace

absl::Status Strip(const SymbolStore& store, const Job& job, FileSet& files) {
  for (const auto& [path, item] : files.items()) {
    if (!MayBeCode(item.entry)) continue;
    const absl::StatusOr<ElfImage> image = ElfImage::Open(item.original);
    const std::optional<Cpu> cpu = image.ok() ? CpuOfElf(image->header().e_machine) : std::nullopt;
    if (!cpu || (image->BytesOf(".symtab").empty() && !image->HasDebugInformation())) continue;
    const std::string digest = absl::BytesToHexString(item.entry.digest());
    const Path copy = store.StrippedCopy(item.entry.build_id(), digest);
    if (!IsFile(copy)) {
      RETURN_IF_ERROR(RunStrip(*cpu, item.original, copy, job));
      if (item.entry.build_id().empty()) {
        job.Warn(path +
                 " has no build-id, so its symbols will not be found again\nLink it with "
                 "-Wl,--build-id.");
      }
    }
    RETURN_IF_ERROR(files.Substitute(path, copy));
  }
  return absl::OkStatus();
}

}  // namespace jdbg

#include "agent/faults/recorder_install.h"

#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "recorder/format.h"

extern "C" const char _binary_libjdbg_recorder_so_start[],
    _binary_libjdbg_recorder_so_end[];  // NOLINT

namespace jdbg::agent {
namespace {

constexpr const char* kLibraryName = "jdbg-recorder.so";

absl::string_view LibraryBytes() {
  return {_binary_libjdbg_recorder_so_start,
          reinterpret_cast<uintptr_t>(_binary_libjdbg_recorder_so_end) -
              reinterpret_cast<uintptr_t>(_binary_libjdbg_recorder_so_start)};
}

}  // namespace

Path RecorderParent() {
  constexpr const char* kMemory = "/dev/shm";
  struct statvfs disk {};
  // Docker does not let code run from there.
  const bool is_usable = access(kMemory, W_OK) == 0 && statvfs(kMemory, &disk) == 0 &&
                         (disk.f_flag & ST_NOEXEC) == 0 &&
                         disk.f_bavail * disk.f_frsize > 4 * sizeof(recorder::RecordingFile);
  return is_usable ? kMemory : "/tmp";
}

std::string ReasonNotToRecord(const Path& program) {
  constexpr size_t kHeaderBytes = 4096;
  const absl::StatusOr<Fd> file = OpenFile(program, O_RDONLY | O_NONBLOCK);
  const std::string start = file.ok() ? ReadUpTo(file->get(), kHeaderBytes).value_or("") : "";
  if (!start.starts_with(ELFMAG)) return "";
  const auto header = Load<ElfW(Ehdr)>(start);
  if (header.e_machine != Load<ElfW(Ehdr)>(LibraryBytes()).e_machine)
    return "it is built for another CPU than the agent";
  struct stat facts {};
  if ((fstat(file->get(), &facts) == 0 && (facts.st_mode & (S_ISUID | S_ISGID)) != 0) ||
      fgetxattr(file->get(), "security.capability", nullptr, 0) > 0)
    return "it has extra rights, so Linux preloads no library into it";
  for (size_t i = 0; i < header.e_phnum; ++i) {
    if (Load<ElfW(Phdr)>(start, header.e_phoff + i * header.e_phentsize).p_type == PT_INTERP)
      return "";
  }
  return "it is linked statically";
}

absl::Status InstallRecorder(const Path& folder) {
  if (struct statvfs disk{}; statvfs(folder.c_str(), &disk) == 0 && (disk.f_flag & ST_NOEXEC) != 0)
    return absl::FailedPreconditionError("/dev/shm and /tmp are full or mounted with noexec");
  const Path library = folder / kLibraryName;
  ASSIGN_OR_RETURN(const Fd file, OpenFile(library, O_WRONLY | O_CREAT | O_EXCL, 0400));
  // A child that runs as another user must be able to load it, or its loader complains.
  if (!WriteAll(file.get(), LibraryBytes()) || fchmod(file.get(), 0444) != 0 ||
      chmod(folder.c_str(), 0711) != 0 || symlink(kLibraryName, RecorderPath(folder).c_str()) != 0)
    return ErrnoError("write " + library.string());
  return absl::OkStatus();
}

absl::Status InstallLastingRecorder(const Path& folder) {
  RETURN_IF_ERROR(WriteFileAtomically(folder / kLibraryName, LibraryBytes(), 0444));
  return ReplaceLink(RecorderPath(folder), kLibraryName);
}

bool IsRecorder(const Path& file) { return file.filename() == kLibraryName; }

// AddressSanitizer refuses to start unless the first library has "libasan.so" in its name, for fear
// of one that replaces malloc. Its static form refuses a mapped file of that name, hence the link.
Path RecorderPath(const Path& folder) { return folder / "jdbg-recorder.before-libasan.so"; }

void PreloadRecorder(const Path& folder, Environment& environment) {
  std::string& list = environment["LD_PRELOAD"];
  absl::StrAppend(&list, list.empty() ? "" : ":", RecorderPath(folder).string());
}

}  // namespace jdbg::agent

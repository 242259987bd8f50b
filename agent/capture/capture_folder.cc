#include "agent/capture/capture_folder.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "agent/faults/recorder_install.h"
#include "proto/json.h"

namespace jdbg::agent {
namespace {

// In the form of the kernel's system.posix_acl_* attributes.
struct AccessList {
  struct Entry {
    uint16_t tag;
    uint16_t rights;
    uint32_t id = UINT32_MAX;
  };
  static constexpr uint16_t kOwner = 1, kUser = 2, kGroup = 4, kMask = 16, kOthers = 32;

  uint32_t version = 2;
  std::array<Entry, 6> entries;
};

// The service's user may add records, and their owner may read and remove them. Nobody else may.
absl::Status Share(const Path& records, uid_t service, uid_t owner) {
  using List = AccessList;
  const List list{.entries = {{{List::kOwner, 7},
                               {List::kUser, 7, std::min(service, owner)},
                               {List::kUser, 7, std::max(service, owner)},
                               {List::kGroup, 0},
                               {List::kMask, 7},
                               {List::kOthers, 0}}}};
  for (const char* name : {"system.posix_acl_access", "system.posix_acl_default"}) {
    if (setxattr(records.c_str(), name, &list, sizeof list, 0) != 0)
      return WithNextStep(ErrnoError("let the service's user write to " + records.string()),
                          "That needs a file system with ACLs. Or add the board as that user.");
  }
  return absl::OkStatus();
}

absl::Status MakePrivateFolder(const Path& folder, const Account& owner) {
  RETURN_IF_ERROR(MakeFolders(folder, S_IRWXU));
  return geteuid() != 0 || chown(folder.c_str(), owner.user, owner.group) == 0
             ? absl::OkStatus()
             : ErrnoError("give away " + folder.string());
}

}  // namespace

std::vector<CaptureFolder> CaptureFolder::List(const System& system, const Path& agent_home,
                                               uid_t owner) {
  std::vector<CaptureFolder> folders;
  for (const Path& parent : {system.At(kSystemFolders), UserFolders(agent_home)}) {
    for (const Path& path : ListFolder(parent)) {
      const struct stat records = Lstat(CaptureFolder(path).records());
      if (S_ISDIR(records.st_mode) && records.st_uid == owner) folders.emplace_back(path);
    }
  }
  return folders;
}

std::vector<Path> CaptureFolder::ListRecordings() const {
  const std::string prefix =
      absl::StrCat(recorder::kCaptureRecordingPrefix, Lstat(spool()).st_ino, ".");
  std::vector<Path> files = ListFolder(recorder::kCaptureRecordings);
  // Anyone can make a file there.
  std::erase_if(files, [&, service = Lstat(spool()).st_uid](const Path& file) {
    const struct stat facts = Lstat(file);
    return !file.filename().string().starts_with(prefix) || !S_ISREG(facts.st_mode) ||
           (facts.st_uid != service && facts.st_uid != geteuid());
  });
  std::ranges::sort(files, std::greater(),
                    [](const Path& file) { return ModifiedNanoseconds(Lstat(file)); });
  return files;
}

absl::StatusOr<v1::Capture> CaptureFolder::Read() const {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(settings()));
  v1::Capture capture;
  if (ParseJson(text, capture)) return capture;
  return absl::DataLossError(settings().string() + " is damaged\nRun `jdbg capture enable` again.");
}

absl::Status CaptureFolder::Install(const v1::Capture& capture, const Environment& dump_variables,
                                    const Account& service, const Account& owner) const {
  RETURN_IF_ERROR(MakeFolders(path_, 0755));
  RETURN_IF_ERROR(MakePrivateFolder(records(), owner));
  RETURN_IF_ERROR(MakePrivateFolder(spool(), service));
  if (service.user != owner.user && service.user != 0)
    RETURN_IF_ERROR(Share(records(), service.user, owner.user));
  ASSIGN_OR_RETURN(const std::string text, ToJson(capture, JsonStyle::kStored));
  RETURN_IF_ERROR(WriteFileAtomically(settings(), text, 0644));
  std::string lines;
  for (const auto& [name, value] : dump_variables)
    absl::StrAppend(&lines, name, "=", absl::StrReplaceAll(value, {{spool().string(), "@"}}), "\n");
  RETURN_IF_ERROR(WriteFileAtomically(path_ / recorder::kDumpVariablesName, lines, 0644));
  ASSIGN_OR_RETURN(const std::string binary, ReadFile("/proc/self/exe"));
  RETURN_IF_ERROR(WriteFileAtomically(agent(), binary, 0755));
  return InstallLastingRecorder(path_);
}

}  // namespace jdbg::agent

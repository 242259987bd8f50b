#include "client/lib/faults/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include <array>
#include <ctime>
#include <memory>

#include "absl/strings/str_cat.h"
#include "base/bytes.h"
#include "base/temp_folder.h"
#include "proto/json.h"

namespace jdbg::faults {
namespace {

constexpr uint32_t kBundleFormat = 1;
constexpr const char* kManifest = "bundle.json";
constexpr std::array kMembers = {kManifest,      kBundleOutput,  kBundleKernelLog,
                                 kBundleGpuDump, kBundleCpuCore, kBundleRecording};

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

std::string ErrorOf(const Archive& tar) {
  const char* const text = archive_error_string(tar.get());
  return text == nullptr ? "it ends early" : text;
}

absl::Status AddMember(const Archive& tar, const char* name, const Path& file) {
  ASSIGN_OR_RETURN(const Fd input, OpenFile(file, O_RDONLY));
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_pathname(entry.get(), name);
  archive_entry_set_mode(entry.get(), S_IFREG | 0600);
  archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
  archive_entry_set_size(entry.get(), static_cast<int64_t>(std::filesystem::file_size(file)));
  for (bool is_written = archive_write_header(tar.get(), entry.get()) == ARCHIVE_OK; is_written;) {
    ASSIGN_OR_RETURN(const std::string part, ReadSome(input.get()));
    if (part.empty()) return absl::OkStatus();
    is_written = archive_write_data(tar.get(), part.data(), part.size()) >= 0;
  }
  return ErrnoError("write the bundle", archive_errno(tar.get()));
}

absl::Status WriteTar(const BundleParts& parts, const Path& file) {
  // It holds the program's memory.
  ASSIGN_OR_RETURN(const Fd output, OpenFile(file, O_WRONLY | O_CREAT | O_TRUNC, 0600));
  const Archive tar(archive_write_new(), archive_write_free);
  archive_write_set_format_gnutar(tar.get());
  archive_write_open_fd(tar.get(), output.get());
  for (const char* name : kMembers) {
    if (!parts.Find(name).empty()) RETURN_IF_ERROR(AddMember(tar, name, parts.Find(name)));
  }
  if (archive_write_close(tar.get()) == ARCHIVE_OK) return absl::OkStatus();
  return ErrnoError("write the bundle", archive_errno(tar.get()));
}

absl::StatusOr<v1::Bundle> UnpackBundle(const Path& file, bool is_whole, BundleParts& parts) {
  ASSIGN_OR_RETURN(const Fd input, OpenFile(file, O_RDONLY));
  const Archive tar(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(tar.get());
  int code = archive_read_open_fd(tar.get(), input.get(), kReadSize);
  for (archive_entry* entry = nullptr;
       code == ARCHIVE_OK && (code = archive_read_next_header(tar.get(), &entry)) == ARCHIVE_OK;) {
    const char* const path = archive_entry_pathname(entry);
    const std::string name = Path(path == nullptr ? "" : path).filename();
    if (std::count(kMembers.begin(), kMembers.end(), name) == 0) continue;
    ASSIGN_OR_RETURN(const Path part, parts.Add(name));
    if (!is_whole && name != kManifest) continue;
    ASSIGN_OR_RETURN(const Fd output, OpenFile(part, O_WRONLY));
    code = archive_read_data_into_fd(tar.get(), output.get());
  }
  if (code != ARCHIVE_EOF) {
    return absl::DataLossError(
        absl::StrCat("cannot unpack ", file.string(), ": ", ErrorOf(tar), "\nCopy it again."));
  }
  v1::Bundle bundle;
  if (!ParseJson(ReadFile(parts.Find(kManifest)).value_or(""), bundle) ||
      bundle.format_version() == 0) {
    return absl::InvalidArgumentError(
        file.string() +
        " is a tar file, but not a bundle from `jdbg run`\nUnpack it, and give the dump in it.");
  }
  if (bundle.format_version() <= kBundleFormat) return bundle;
  return absl::FailedPreconditionError(file.string() +
                                       " was written by a newer jdbg\nUpgrade jdbg.");
}

}  // namespace

bool IsTarFile(absl::string_view start) { return Slice(start, 257, 5) == "ustar"; }

absl::StatusOr<Path> BundleParts::Add(const std::string& name) {
  ASSIGN_OR_RETURN(UnnamedFile file, UnnamedFile::Create());
  return files_.insert_or_assign(name, std::move(file)).first->second.path();
}

absl::Status BundleParts::AddText(const std::string& name, absl::string_view text) {
  ASSIGN_OR_RETURN(const Path path, Add(name));
  ASSIGN_OR_RETURN(const Fd file, OpenFile(path, O_WRONLY));
  return WriteAll(file.get(), text) ? absl::OkStatus() : ErrnoError("write the bundle's " + name);
}

Path BundleParts::Find(const std::string& name) const {
  const auto found = files_.find(name);
  return found == files_.end() ? Path() : found->second.path();
}

absl::Status WriteBundle(v1::Bundle bundle, BundleParts& parts, const Path& file) {
  bundle.set_format_version(kBundleFormat);
  ASSIGN_OR_RETURN(const std::string json, ToJson(bundle, JsonStyle::kStored));
  RETURN_IF_ERROR(parts.AddText(kManifest, json));
  std::error_code absent;
  const Path linked = std::filesystem::canonical(file, absent);
  const Path place = absent ? file : linked;
  const mode_t kind = Lstat(place).st_mode;
  // A pipe, a device or a link to nothing is not ours to replace.
  if (kind != 0 && !S_ISREG(kind)) return WriteTar(parts, file);
  ASSIGN_OR_RETURN(const TempFolder folder, TempFolder::Create(place.parent_path()));
  const Path draft = folder.path() / place.filename();
  RETURN_IF_ERROR(WithNextStep(WithContext(WriteTar(parts, draft), file.string()),
                               "Free some disk space, or give --bundle a file on another disk."));
  return rename(draft.c_str(), place.c_str()) == 0 ? absl::OkStatus()
                                                   : ErrnoError("write " + file.string());
}

absl::StatusOr<v1::Bundle> ReadBundle(const Path& file, BundleParts& parts) {
  return UnpackBundle(file, /*is_whole=*/true, parts);
}

absl::StatusOr<v1::Bundle> PeekIntoBundle(const Path& file, BundleParts& parts) {
  return UnpackBundle(file, /*is_whole=*/false, parts);
}

}  // namespace jdbg::faults

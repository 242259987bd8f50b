#include "client/lib/build/sysroot.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/text.h"
#include "client/lib/deploy/mirror.h"
#include "client/lib/deploy/program.h"
#include "jdbg/v1/storage.pb.h"
#include "proto/json.h"

namespace jdbg {
namespace {

constexpr uint32_t kRecordFormat = 1;
constexpr const char* kRecord = "record.json";
// cuDNN's and TensorRT's libraries are gigabytes.
constexpr uint64_t kLargeLibraryBytes = 64'000'000;

// One that cannot be read is as good as none: the mirror is then checked against the board.
v1::SysrootRecord ReadRecord(const Path& folder) {
  v1::SysrootRecord record;
  const bool is_readable = ParseJson(ReadFile(folder / kRecord).value_or(""), record);
  return is_readable && record.format_version() == kRecordFormat ? record : v1::SysrootRecord();
}

absl::Status WriteRecord(const Path& folder, v1::SysrootRecord record) {
  record.set_format_version(kRecordFormat);
  ASSIGN_OR_RETURN(const std::string json, ToJson(record, JsonStyle::kStored));
  return WriteFileAtomically(folder / kRecord, json);
}

v1::SurveyRequest MakeSurvey(const Cpu& cpu, const std::set<std::string>& more_folders) {
  const std::string build_files = R"(\.(so[.0-9]*|a|o|h|pc|cmake)$)";
  v1::SurveyRequest survey;
  survey.set_resolve_links(true);
  const auto add = [&](const std::string& path, const std::string& take, const char* skip = "") {
    v1::SurveyRequest::Root& root = *survey.add_roots();
    root.set_path(path);
    root.set_take(take);
    root.set_skip(skip);
  };
  add("/usr/include", "");
  for (const std::string top : {"/usr/lib", "/lib"}) {
    add(top + "/" + cpu.triple, build_files, "^(dri|gconv|perl.*)$");
  }
  for (const char* top : {"/usr/lib", "/lib", "/usr/lib64", "/lib64"}) add(top, build_files, "/");
  for (const char* top : {"/usr/lib/cmake", "/usr/lib/pkgconfig"}) add(top, "");
  // The cross compiler needs its own libgcc, and has its own plugins.
  add("/usr/lib/gcc/" + cpu.triple, R"(\.(so|a)$)", "libgcc|lto|libcc1|plugin");
  add("/usr/share", R"(\.(pc|cmake)$)", R"(^(cmake-[0-9.]+|doc|man|locale|icons|fonts)$)");
  add("/usr/local", "(^|/)include/|" + build_files,
      R"(^[^/]+/(python[0-9.]*|samples|extras|doc|nvvm|compat|nsight.*|compute-sanitizer)$)");
  for (const std::string& folder : more_folders) add(folder, "");
  return survey;
}

std::vector<Path> Existing(std::vector<Path> folders) {
  std::erase_if(folders, [](const Path& folder) { return !IsFolder(folder); });
  return folders;
}

}  // namespace

absl::StatusOr<v1::SysrootReport> Sysroot::Update(
    AgentClient& agent, const Platform& platform,
    const std::vector<std::string>& more_folders) const {
  if (agent.target().has_local()) {
    return absl::InvalidArgumentError(
        "'local' is this machine, which needs no mirror of itself\nName a board with --target.");
  }
  RETURN_IF_ERROR(MakeFolders(folder_));
  ASSIGN_OR_RETURN(const Fd lock, LockFile(folder_ / "lock", LOCK_EX));
  v1::SysrootRecord record = ReadRecord(folder_);
  std::set<std::string> folders(more_folders.begin(), more_folders.end());
  // Builds need the whole path of one that begins with ~.
  for (const std::string& folder : more_folders) folders.insert(OnBoard(agent, folder));
  folders.insert(record.folders().begin(), record.folders().end());
  record.mutable_folders()->Assign(folders.begin(), folders.end());
  const bool was_complete = record.is_complete();
  record.set_is_complete(false);
  RETURN_IF_ERROR(WriteRecord(folder_, record));

  std::set<std::string> paths;
  for (const std::string& folder : folders) paths.insert(OnBoard(agent, folder));
  const auto is_large = [&](const v1::FileEntry& file) {
    const auto holds_it = [&](const std::string& folder) {
      return file.path().starts_with(folder);
    };
    return file.size() > kLargeLibraryBytes && std::ranges::none_of(paths, holds_it);
  };
  const auto is_wanted = [&](const v1::FileEntry& file) {
    return !file.path().ends_with(".a") || !is_large(file);
  };
  ASSIGN_OR_RETURN(const Mirrored mirrored,
                   Mirror(agent, {MakeSurvey(platform.cpu, paths), root(), is_wanted,
                                  agent.job().progress(), is_large}));
  for (const std::string& folder : more_folders) {
    if (std::filesystem::exists(root() / OnBoard(agent, folder).relative_path())) continue;
    agent.job().Warn(absl::StrCat("'", platform.target, "' has no ", folder,
                                  "\nCheck sysroot_folders in jdbg.toml."));
  }
  if (!was_complete || mirrored.files_fetched + mirrored.files_removed > 0) {
    record.set_revision(absl::ToUnixNanos(absl::Now()));
  }
  record.set_glibc(platform.glibc);
  record.set_architecture(platform.architecture);
  record.set_is_complete(true);
  RETURN_IF_ERROR(WriteRecord(folder_, record));

  v1::SysrootReport report;
  report.set_target(platform.target);
  report.set_folder(root());
  report.set_files(mirrored.files);
  report.set_bytes(mirrored.bytes);
  report.set_files_fetched(mirrored.files_fetched);
  report.set_bytes_fetched(mirrored.bytes_fetched);
  report.set_files_removed(mirrored.files_removed);
  report.set_glibc(platform.glibc);
  return report;
}

bool Sysroot::exists() const { return IsFile(folder_ / kRecord); }

bool Sysroot::IsUsable(const Platform& platform,
                       const std::vector<std::string>& more_folders) const {
  const v1::SysrootRecord record = ReadRecord(folder_);
  const auto is_mirrored = [&](const std::string& folder) {
    return std::ranges::find(record.folders(), folder) != record.folders().end();
  };
  return record.is_complete() && record.glibc() == platform.glibc &&
         record.architecture() == platform.architecture &&
         std::ranges::all_of(more_folders, is_mirrored);
}

std::string Sysroot::RevisionOf(const Path& root) {
  return std::to_string(ReadRecord(root.parent_path()).revision());
}

absl::StatusOr<SysrootLayout> SysrootLayout::Of(const Platform& platform) {
  const Path& root = platform.sysroot;
  const std::string& triple = platform.cpu.triple;
  const Path headers = root / "usr/include";
  const Path libraries = root / "usr/lib" / triple;
  const Path gcc = root / "usr/lib/gcc" / triple;
  SysrootLayout layout;
  for (const Path& folder : ListFolder(gcc)) {
    const std::string version = folder.filename();
    if (IsFile(folder / "libstdc++.so") && IsFile(headers / "c++" / version / "vector") &&
        IsOlder(layout.gcc_version, version)) {
      layout.gcc_version = version;
    }
  }
  if (layout.gcc_version.empty() || !IsFile(libraries / "crt1.o")) {
    return absl::NotFoundError(
        absl::StrCat("'", platform.target, "' has no C and C++ headers to build against\n",
                     "Install the package g++ on the board, then run `jdbg sysroot`."));
  }
  const Path cxx = Path("c++") / layout.gcc_version;
  layout.cxx_headers =
      Existing({headers / cxx, headers / triple / cxx, headers / cxx / "backward"});
  layout.c_headers = Existing({root / "usr/local/include", headers / triple, headers});
  layout.libraries = Existing({gcc / layout.gcc_version, root / "usr/local/lib", libraries,
                               root / "lib" / triple, root / "usr/lib"});
  layout.more_libraries =
      Existing({libraries / "tegra", libraries / "nvidia", root / "usr/local/cuda/lib64"});
  const v1::SysrootRecord record = ReadRecord(root.parent_path());
  for (const std::string& folder : record.folders()) {
    const Path more = root / Path(folder).relative_path() / "lib";
    for (const Path& found : Existing({more, more / triple}))
      layout.more_libraries.push_back(found);
  }
  return layout;
}

}  // namespace jdbg

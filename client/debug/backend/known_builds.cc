#include "client/debug/backend/known_builds.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/elf_image.h"
#include "client/lib/symbols/fatbin.h"
#include "recorder/reader.h"

namespace jdbg::debug {
namespace {

bool HasLinesOf(const FatbinEntry& entry, const std::string& file_name) {
  absl::StatusOr<std::string> bytes = entry.Unpack();
  // What cannot be read is given the benefit of the doubt.
  if (!bytes.ok()) return true;
  if (entry.is_ptx) return absl::StrContains(*bytes, file_name + '"');
  const absl::StatusOr<ElfImage> cubin = ElfImage::InMemory(*bytes);
  return !cubin.ok() || absl::StrContains(cubin->BytesOf(".debug_line"), file_name);
}

}  // namespace

void KnownBuilds::Add(const std::string& board_path) { unidentified_.push_back(board_path); }

void KnownBuilds::Add(const BoardFile& file) {
  if (!symbols_) return;
  const std::optional<Path> original = symbols_->FindOriginal(file.build_id(), file.size());
  const std::optional<v1::SymbolRecord> record = symbols_->Find(file.build_id());
  if (original && record) builds_[file.build_id()] = {*original, record->built()};
}

void KnownBuilds::Clear() {
  unidentified_.clear();
  builds_.clear();
}

std::vector<KnownBuilds::Build> KnownBuilds::All() {
  const std::vector<std::string> paths = std::exchange(unidentified_, {});
  if (!paths.empty()) {
    const std::vector<BoardFile> files =
        backend_.Identify(paths).value_or(std::vector<BoardFile>());
    for (const BoardFile& file : files) Add(file);
  }
  std::vector<Build> all;
  all.reserve(builds_.size());
  for (const auto& [id, build] : builds_) all.push_back(build);
  return all;
}

bool KnownBuilds::NeedKnownLibrary() {
  for (const auto& [id, build] : builds_) {
    const absl::StatusOr<ElfImage> image = ElfImage::Open(build.file);
    if (!image.ok()) continue;
    for (const absl::string_view name : absl::StrSplit(image->BytesOf(".dynstr"), '\0')) {
      if (absl::StartsWith(name, "lib") && recorder::IsKnownLibrary(absl::StrCat("/", name)))
        return true;
    }
  }
  return false;
}

bool KnownBuilds::LacksGpuLinesOf(const std::string& source) {
  bool has_gpu_code = false;
  for (const Build& build : All()) {
    const absl::StatusOr<ElfImage> image = ElfImage::Open(build.file);
    if (!image.ok()) return false;
    for (const FatbinEntry& entry : ListFatbinEntries(image->BytesOf(kFatbinSection))) {
      if (HasLinesOf(entry, Path(source).filename())) return false;
      has_gpu_code = true;
    }
  }
  return has_gpu_code;
}

bool KnownBuilds::AreOlderThan(const Path& source) {
  std::error_code missing;
  const int64_t saved = Lstat(std::filesystem::canonical(source, missing)).st_mtime;
  const std::vector<Build> all = All();
  return !all.empty() &&
         std::ranges::all_of(all, [&](const Build& build) { return build.built < saved; });
}

}  // namespace jdbg::debug

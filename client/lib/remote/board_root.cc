#include "client/lib/remote/board_root.h"

#include "absl/strings/str_cat.h"
#include "base/link_facts.h"
#include "base/packing.h"
#include "base/quota.h"
#include "base/temp_folder.h"

namespace jdbg::remote {
namespace {

constexpr uint64_t kCacheQuotaBytes = 4'000'000'000;

// A stripped file and its original have one build-id, so the size counts too.
std::string CacheName(const std::string& target, const BoardFile& file) {
  const std::string build =
      !file.build_id().empty()
          ? file.build_id()
          : absl::StrCat(target, "-", std::hash<std::string>()(file.real_path()), "-",
                         file.modified_nanoseconds());
  return absl::StrCat(Path(build).filename().string(), "-", file.size());
}

}  // namespace

Path BoardRoot::At(const Path& board_path) const {
  return folder() / ("/" / options_.working_folder / board_path).lexically_normal().relative_path();
}

// The debugger walks through each folder that a path names, even one that `..` leaves again.
absl::Status BoardRoot::MakeWay(const Path& board_folder) const {
  Path walked;
  for (const Path& part : options_.working_folder / board_folder) {
    RETURN_IF_ERROR(MakeFolders(At(walked /= part)));
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> BoardRoot::ProvideProgram(const Path& program) {
  std::unique_lock lock(mutex_);
  provided_.clear();
  lock.unlock();
  RETURN_IF_ERROR(MakeWay(""));
  RETURN_IF_ERROR(Provide({program}));
  const absl::StatusOr<ElfImage> image = ElfImage::Open(At(program));
  if (!image.ok()) {
    return absl::NotFoundError("the debugger cannot load " + program.string() +
                               "\nCheck that it is there, and is a binary.");
  }
  RETURN_IF_ERROR(Provide({LinkFacts::Of(*image).interpreter}));
  return image->header().e_ident[EI_CLASS] == ELFCLASS32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

absl::Status BoardRoot::Provide(const std::vector<std::string>& board_paths) {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> paths;
  for (const std::string& path : board_paths) {
    // The kernel's own library has a name, and no file.
    if (Path(path).has_parent_path() && provided_.insert(path).second) {
      paths.push_back(options_.working_folder / path);
    }
  }
  if (paths.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::vector<BoardFile> files, board_.Identify(paths));
  const auto link = [this](const Path& path, const BoardFile& file) {
    ASSIGN_OR_RETURN(const Path copy, CopyOf(file));
    RETURN_IF_ERROR(MakeWay(path.parent_path()));
    return ReplaceLink(At(path), copy);
  };
  absl::Status status;
  for (size_t i = 0; i < paths.size(); ++i) {
    if (!files[i].real_path().empty()) status.Update(link(paths[i], files[i]));
  }
  return status;
}

absl::StatusOr<Path> BoardRoot::CopyOf(const BoardFile& file) {
  if (const auto kept =
          SymbolStore(options_.jdbg_home).FindOriginal(file.build_id(), file.size())) {
    return *kept;
  }
  const Path cache = options_.jdbg_home / "cache/libraries";
  const Path copy = cache / CacheName(board_.target().name(), file);
  std::error_code missing;
  if (std::filesystem::file_size(copy, missing) == file.size()) {
    std::filesystem::last_write_time(copy, std::filesystem::file_time_type::clock::now(), missing);
    return copy;
  }
  RETURN_IF_ERROR(MakeFolders(cache, S_IRWXU));
  RETURN_IF_ERROR(board_.WithReconnect([&] { return FetchTo(file, copy); }));
  EnforceQuota(cache, kCacheQuotaBytes, provided_.size());
  return copy;
}

absl::Status BoardRoot::FetchTo(const BoardFile& file, const Path& copy) {
  ASSIGN_OR_RETURN(const TempFolder draft, TempFolder::Create(copy.parent_path()));
  ASSIGN_OR_RETURN(const Fd output, OpenFile(draft.path() / "file", O_WRONLY | O_CREAT));
  v1::FetchRequest request;
  v1::FetchRequest::File& wanted = *request.add_files();
  wanted.set_path(file.real_path());
  wanted.set_size(file.size());
  ZstdDecompressor unpacker;
  uint64_t done = 0;
  RETURN_IF_ERROR(board_.Fetch(request, [&](const v1::FetchResponse& part) {
    return unpacker.Add(part.packed(), [&](absl::string_view data) {
      done += data.size();
      if (options_.on_progress) options_.on_progress(done, file.size());
      return WriteAll(output.get(), data) ? absl::OkStatus() : ErrnoError("write " + copy.string());
    });
  }));
  return rename((draft.path() / "file").c_str(), copy.c_str()) == 0
             ? absl::OkStatus()
             : ErrnoError("write " + copy.string());
}

}  // namespace jdbg::remote

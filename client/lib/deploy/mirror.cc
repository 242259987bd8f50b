#include "client/lib/deploy/mirror.h"

#include <fcntl.h>

#include <array>
#include <map>

#include "absl/strings/strip.h"
#include "base/packing.h"
#include "base/text.h"
#include "proto/manifest.h"

namespace jdbg {
namespace {

using Item = v1::SurveyResponse::Item;
// By path in the host's folder.
using Listing = std::map<std::string, Item>;

absl::Status Contradiction(const std::string& path) {
  return absl::DataLossError("the board's files changed while they were listed, at " +
                             Printable(path) + "\nTry again.");
}

// With its folders, so that no path of the listing leads through a link.
absl::Status AddItem(const std::string& path, const Item& item, Listing& listing) {
  if (!IsPlainRelativePath(path)) return Contradiction(path);
  const v1::FileEntry::Kind kind = item.entry().kind();
  const auto [place, is_new] = listing.try_emplace(path, item);
  if (place->second.entry().kind() != kind) return Contradiction(path);
  const size_t slash = path.rfind('/');
  if (!is_new || slash == std::string::npos) return absl::OkStatus();
  Item folder;
  folder.mutable_entry()->set_kind(v1::FileEntry::KIND_FOLDER);
  return AddItem(path.substr(0, slash), folder, listing);
}

absl::StatusOr<Listing> List(AgentClient& agent, const MirrorOptions& options) {
  const bool is_whole_board = options.survey.resolve_links();
  std::string top = "/";
  Listing listing;
  RETURN_IF_ERROR(agent.Survey(options.survey, [&](const v1::SurveyResponse& part) {
    if (!is_whole_board && part.roots_size() > 0) top = Path(part.roots(0)).parent_path() / "";
    for (Item item : part.items()) {
      v1::FileEntry& entry = *item.mutable_entry();
      if (entry.kind() == v1::FileEntry::KIND_FILE && options.is_wanted &&
          !options.is_wanted(entry))
        continue;
      if (is_whole_board && entry.kind() == v1::FileEntry::KIND_SYMLINK) {
        entry.set_link_target(
            Path(entry.link_target()).lexically_relative(Path(entry.path()).parent_path()));
      }
      const std::string path(absl::StripPrefix(entry.path(), top));
      if (!path.empty()) RETURN_IF_ERROR(AddItem(path, item, listing));
    }
    return absl::OkStatus();
  }));
  return listing;
}

bool IsUpToDate(const Path& place, const Item& item) {
  return IsUnchanged(place, item.entry(), item.modified_nanoseconds());
}

// Removes all that is not as listed.
absl::Status Prune(const Path& folder, const std::string& prefix, const Listing& listing,
                   Mirrored& counts) {
  for (const Path& place : ListFolder(folder)) {
    const std::string path = prefix + place.filename().string();
    const auto listed = listing.find(path);
    const bool is_folder = S_ISDIR(Lstat(place).st_mode);
    if (is_folder) RETURN_IF_ERROR(Prune(place, path + "/", listing, counts));
    if (listed != listing.end() && IsUpToDate(place, listed->second)) continue;
    RETURN_IF_ERROR(RemoveTree(place));
    if (listed == listing.end() && !is_folder) ++counts.files_removed;
  }
  return absl::OkStatus();
}

// Cuts the fetched stream into its files. A file gets its time last, so a part is never taken for
// the whole.
class Splitter {
 public:
  void Expect(Path place, const Item& item) { files_.emplace_back(std::move(place), &item); }
  bool is_done() const { return index_ == files_.size(); }

  absl::Status Add(absl::string_view data) {
    for (; !is_done(); ++index_) {
      const auto& [place, item] = files_[index_];
      if (!file_.valid()) {
        ASSIGN_OR_RETURN(file_, OpenFile(place, O_WRONLY | O_CREAT | O_EXCL,
                                         (item->entry().mode() & ACCESSPERMS) | S_IRUSR));
        left_ = item->entry().size();
      }
      const absl::string_view part = data.substr(0, std::min<uint64_t>(left_, data.size()));
      if (!WriteSparse(part)) return ErrnoError("write " + place.string());
      data.remove_prefix(part.size());
      if ((left_ -= part.size()) > 0) break;
      const timespec time = absl::ToTimespec(absl::FromUnixNanos(item->modified_nanoseconds()));
      futimens(file_.get(), std::array{time, time}.data());
      file_.Close();
    }
    return absl::OkStatus();
  }

 private:
  // Zeros take no room on the disk.
  bool WriteSparse(absl::string_view part) const {
    if (part.find_first_not_of('\0') != absl::string_view::npos) return WriteAll(file_.get(), part);
    return ftruncate(file_.get(), lseek(file_.get(), static_cast<off_t>(part.size()), SEEK_CUR)) ==
           0;
  }

  std::vector<std::pair<Path, const Item*>> files_;
  size_t index_ = 0;
  Fd file_;
  uint64_t left_ = 0;
};

absl::Status Fetch(AgentClient& agent, const v1::FetchRequest& request, uint64_t total,
                   const ProgressCallback& on_progress, Splitter& splitter) {
  ZstdDecompressor unpacker;
  uint64_t done = 0;
  RETURN_IF_ERROR(agent.Fetch(request, [&](const v1::FetchResponse& part) {
    return unpacker.Add(part.packed(), [&](absl::string_view data) {
      on_progress(done += data.size(), total);
      return splitter.Add(data);
    });
  }));
  RETURN_IF_ERROR(splitter.Add(""));
  return splitter.is_done() ? absl::OkStatus() : Contradiction("their end");
}

}  // namespace

absl::StatusOr<Mirrored> Mirror(AgentClient& agent, const MirrorOptions& options) {
  ASSIGN_OR_RETURN(const Listing listing, List(agent, options));
  Mirrored counts;
  RETURN_IF_ERROR(MakeFolders(options.folder));
  RETURN_IF_ERROR(Prune(options.folder, "", listing, counts));
  v1::FetchRequest request;
  Splitter splitter;
  for (const auto& [path, item] : listing) {
    const v1::FileEntry& entry = item.entry();
    const Path place = options.folder / path;
    counts.files += entry.kind() == v1::FileEntry::KIND_FILE ? 1 : 0;
    counts.bytes += entry.size();
    if (Lstat(place).st_mode != 0) continue;
    if (entry.kind() == v1::FileEntry::KIND_FOLDER) {
      RETURN_IF_ERROR(MakeFolders(place));
    } else if (entry.kind() == v1::FileEntry::KIND_SYMLINK) {
      RETURN_IF_ERROR(ReplaceLink(place, entry.link_target()));
    } else {
      v1::FetchRequest::File& file = *request.add_files();
      file.set_path(entry.path());
      file.set_size(entry.size());
      file.set_without_bulk(options.is_only_for_linking && options.is_only_for_linking(entry));
      splitter.Expect(place, item);
      counts.bytes_fetched += entry.size();
    }
  }
  counts.files_fetched = request.files_size();
  if (counts.files_fetched > 0) {
    RETURN_IF_ERROR(Fetch(agent, request, counts.bytes_fetched, options.on_progress, splitter));
  }
  return counts;
}

}  // namespace jdbg

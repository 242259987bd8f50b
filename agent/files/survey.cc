#include "agent/files/survey.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/packing.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

constexpr int kItemsInAMessage = 1000;

Path RealPath(const Path& path) {
  std::error_code missing;
  return std::filesystem::canonical(path, missing);
}

// The same item may be listed twice, which spares remembering them all.
class Survey {
 public:
  Survey(bool resolves_links, const std::function<bool(const v1::SurveyResponse&)>& send)
      : resolves_links_(resolves_links), send_(send) {}

  absl::Status Run(const google::protobuf::RepeatedPtrField<v1::SurveyRequest::Root>& roots) {
    for (const auto& root : roots) batch_.add_roots(RealPath(root.path()));
    for (const auto& root : roots) {
      const Path real = RealPath(root.path());
      if (real.empty()) continue;
      if (resolves_links_) AddLinksOnTheWay(root.path());
      Add(real, Lstat(real));
      const Rules rules{{root.take(), RE2::Latin1},
                        {root.skip(), RE2::Latin1},
                        root.only_executable(),
                        real.string().size() + 1};
      if (!rules.take.ok() || !rules.skip.ok()) {
        return absl::InvalidArgumentError("a pattern is no regular expression");
      }
      Walk(real, rules);
    }
    send_(batch_);
    return absl::OkStatus();
  }

 private:
  struct Rules {
    RE2 take;
    RE2 skip;
    bool only_executable;
    size_t root_length;
  };

  void AddLinksOnTheWay(const Path& path) {
    for (Path part = path; part.has_relative_path(); part = part.parent_path()) {
      const Path place = RealPath(part.parent_path()) / part.filename();
      if (const struct stat facts = Lstat(place); S_ISLNK(facts.st_mode)) Add(place, facts);
    }
  }

  void Walk(const Path& folder, const Rules& rules) {
    for (const Path& path : ListFolder(folder)) {
      const std::string below = path.string().substr(rules.root_length);
      if (!is_wanted_ || (!rules.skip.pattern().empty() && RE2::PartialMatch(below, rules.skip)))
        continue;
      const struct stat facts = Lstat(path);
      const bool is_folder = S_ISDIR(facts.st_mode);
      const bool takes_all = rules.take.pattern().empty() && !rules.only_executable;
      const bool is_taken = !is_folder && RE2::PartialMatch(below, rules.take) &&
                            (!rules.only_executable || (facts.st_mode & S_IXUSR) != 0);
      // A link to a folder may be the way to files that are taken.
      if (takes_all || is_taken || (S_ISLNK(facts.st_mode) && IsFolder(path))) Add(path, facts);
      if (is_folder) Walk(path, rules);
    }
  }

  void Add(const Path& path, const struct stat& facts) {
    v1::SurveyResponse::Item item;
    v1::FileEntry& entry = *item.mutable_entry();
    entry.set_path(path);
    if (S_ISDIR(facts.st_mode)) {
      entry.set_kind(v1::FileEntry::KIND_FOLDER);
    } else if (S_ISREG(facts.st_mode) && access(path.c_str(), R_OK) == 0) {
      entry.set_kind(v1::FileEntry::KIND_FILE);
      entry.set_mode(facts.st_mode & ACCESSPERMS);
      entry.set_size(facts.st_size);
      item.set_modified_nanoseconds(ModifiedNanoseconds(facts));
    } else if (S_ISLNK(facts.st_mode)) {
      const Path target = resolves_links_ ? RealPath(path) : std::filesystem::read_symlink(path);
      if (target.empty()) return;
      if (resolves_links_ && IsFile(target)) Add(target, Lstat(target));
      entry.set_kind(v1::FileEntry::KIND_SYMLINK);
      entry.set_link_target(target);
    } else {
      return;
    }
    *batch_.add_items() = std::move(item);
    if (batch_.items_size() < kItemsInAMessage) return;
    is_wanted_ = send_(batch_);
    batch_.Clear();
  }

  const bool resolves_links_;
  const std::function<bool(const v1::SurveyResponse&)>& send_;
  v1::SurveyResponse batch_;
  bool is_wanted_ = true;
};

}  // namespace

absl::Status SurveyFolders(const v1::SurveyRequest& request,
                           const std::function<bool(const v1::SurveyResponse&)>& send) {
  return Survey(request.resolve_links(), send).Run(request.roots());
}

absl::Status FetchFiles(const v1::FetchRequest& request,
                        const std::function<bool(const v1::FetchResponse&)>& send) {
  ZstdCompressor packer;
  v1::FetchResponse response;
  std::string part;
  for (const v1::FetchRequest::File& wanted : request.files()) {
    ASSIGN_OR_RETURN(const Fd file, OpenFile(wanted.path(), O_RDONLY));
    const absl::Status changed =
        absl::DataLossError(wanted.path() + " changed while it was fetched\nTry again.");
    if (static_cast<uint64_t>(Lstat(wanted.path()).st_size) != wanted.size()) return changed;
    for (uint64_t done = 0; done < wanted.size(); done += part.size()) {
      const size_t size = std::min<uint64_t>(wanted.size() - done, kFilePartBytes);
      RETURN_IF_ERROR(WithContext(ReadAt(file.get(), done, size, part), wanted.path()));
      if (part.size() != size) return changed;
      packer.Add(part, *response.mutable_packed());
      if (response.packed().size() < kReadSize) continue;
      if (!send(response)) return absl::CancelledError("the client has gone");
      response.Clear();
    }
  }
  packer.Flush(*response.mutable_packed());
  send(response);
  return absl::OkStatus();
}

}  // namespace jdbg::agent

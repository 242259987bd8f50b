#include "agent/files/survey.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "base/elf_image.h"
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
      if (real.empty() && access(root.path().c_str(), F_OK) != 0 && errno == EACCES)
        batch_.add_unreadable(root.path());
      if (real.empty()) continue;
      if (resolves_links_) AddLinksOnTheWay(root.path());
      Add(real, Lstat(real));
      const Rules rules{
          {root.take(), RE2::Latin1}, {root.skip(), RE2::Latin1}, real.string().size() + 1};
      if (!rules.take.ok() || !rules.skip.ok()) {
        return absl::InvalidArgumentError("a pattern is not a valid regular expression");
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
    size_t root_length;
  };

  void AddLinksOnTheWay(const Path& path) {
    for (Path part = path; part.has_relative_path(); part = part.parent_path()) {
      const Path place = RealPath(part.parent_path()) / part.filename();
      if (const struct stat facts = Lstat(place); S_ISLNK(facts.st_mode)) Add(place, facts);
    }
  }

  void Walk(const Path& folder, const Rules& rules) {
    if (IsFolder(folder) && access(folder.c_str(), R_OK | X_OK) != 0)
      return AddUnreadable(folder / "");
    for (const Path& path : ListFolder(folder)) {
      const std::string below = path.string().substr(rules.root_length);
      if (!is_wanted_ || (!rules.skip.pattern().empty() && RE2::PartialMatch(below, rules.skip)))
        continue;
      const struct stat facts = Lstat(path);
      const bool is_folder = S_ISDIR(facts.st_mode);
      const bool takes_all = rules.take.pattern().empty();
      const bool is_taken = !is_folder && RE2::PartialMatch(below, rules.take);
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
    } else if (S_ISREG(facts.st_mode)) {
      if (access(path.c_str(), R_OK) != 0) return AddUnreadable(path);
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
    SendIfFull();
  }

  void AddUnreadable(const Path& path) {
    batch_.add_unreadable(path);
    SendIfFull();
  }

  void SendIfFull() {
    if (batch_.items_size() + batch_.unreadable_size() < kItemsInAMessage) return;
    is_wanted_ = send_(batch_);
    batch_.Clear();
  }

  const bool resolves_links_;
  const std::function<bool(const v1::SurveyResponse&)>& send_;
  v1::SurveyResponse batch_;
  bool is_wanted_ = true;
};

// The parts of a library that no linker reads, and that make cuDNN and TensorRT gigabytes.
std::vector<GElf_Shdr> FindBulk(const Path& library) {
  constexpr uint64_t kLargeBytes = 1 << 20;
  std::vector<GElf_Shdr> bulk;
  const absl::StatusOr<ElfImage> image = ElfImage::Open(library);
  if (!image.ok()) return bulk;
  for (const ElfImage::Section& section : image->sections()) {
    const GElf_Shdr& header = section.header;
    if (header.sh_type == SHT_PROGBITS &&
        (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
        header.sh_size > kLargeBytes && section.name != ".eh_frame" &&
        section.name != ".eh_frame_hdr")
      bulk.push_back(header);
  }
  return bulk;
}

void Blank(const std::vector<GElf_Shdr>& sections, uint64_t offset, std::string& part) {
  for (const GElf_Shdr& section : sections) {
    const uint64_t begin = std::max(section.sh_offset, offset);
    const uint64_t end = std::min(section.sh_offset + section.sh_size, offset + part.size());
    if (begin < end) std::fill_n(part.data() + (begin - offset), end - begin, '\0');
  }
}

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
    const std::vector<GElf_Shdr> bulk =
        wanted.without_bulk() ? FindBulk(wanted.path()) : std::vector<GElf_Shdr>();
    for (uint64_t done = 0; done < wanted.size(); done += part.size()) {
      const size_t size = std::min<uint64_t>(wanted.size() - done, kFilePartBytes);
      RETURN_IF_ERROR(WithContext(ReadAt(file.get(), done, size, part), wanted.path()));
      if (part.size() != size) return changed;
      Blank(bulk, done, part);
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

#include "agent/files/deploy_update.h"

#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "agent/files/durability.h"
#include "agent/files/manifest_check.h"
#include "agent/files/next_version.h"
#include "agent/files/old_versions.h"
#include "base/text.h"
#include "proto/manifest.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

using Needed = v1::DeployResponse::Needed;

v1::DeployResponse Done(const DeployFolder& folder, uint32_t removed) {
  v1::DeployResponse response;
  response.mutable_done()->set_folder(folder.tree());
  response.mutable_done()->set_removed(removed);
  return response;
}

bool Matches(const DeployFolder& folder, const v1::DeployRequest::Check& check) {
  const absl::StatusOr<TreeVersion> current = folder.OpenCurrent();
  if (!current.ok() || !IsFolder(folder.tree())) return false;
  const std::set<absl::string_view> origins(check.origins().begin(), check.origins().end());
  Digest digest;
  for (const TreeVersion::Item& item : current->items()) {
    if (!origins.contains(item.entry().origin())) continue;
    if (!current->IsIntact(item)) return false;
    AddToDigest(item.entry(), digest);
  }
  return digest.Finish() == check.digest();
}

// From a manifest to the next version. The caller holds the deploy's lock.
class Update {
 public:
  Update(const DeployFolder& folder, const TreeVersion& current, const v1::Manifest& manifest)
      : folder_(folder),
        number_(folder.CurrentNumber() + 1),
        current_(current),
        manifest_(manifest),
        next_(current, manifest) {}

  absl::Status Run(const DeployStream& stream) {
    if (IsFolder(folder_.tree()) && !next_.ChangesAnything()) {
      stream.write(Done(folder_, 0));
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(next_.CheckNothingInTheWay());
    v1::DeployResponse response;
    *response.mutable_needed() = Plan();
    RETURN_IF_ERROR(ClearLeftovers());
    RETURN_IF_ERROR(CheckSpace());
    stream.write(response);
    RETURN_IF_ERROR(Receive(stream));

    const uint32_t removed = next_.CountRemoved();
    RETURN_IF_ERROR(MarkUnsynced(folder_, number_));
    RETURN_IF_ERROR(next_.Assemble(folder_.TreeOf(number_), files_));
    RETURN_IF_ERROR(folder_.MakeCurrent(number_));
    stream.write(Done(folder_, removed));
    return Settle(folder_);
  }

 private:
  Needed Plan() {
    std::map<absl::string_view, const TreeVersion::Item*> by_digest;
    for (const TreeVersion::Item& item : current_.items()) by_digest[item.entry().digest()] = &item;
    const std::string incoming = folder_.IncomingOf(number_).string() + "/";
    Needed needed;
    for (int index = 0; index < manifest_.entries_size(); ++index) {
      const v1::FileEntry& entry = manifest_.entries(index);
      if (entry.kind() != v1::FileEntry::KIND_FILE || next_.IsInPlace(entry)) continue;
      // So a later call finds the part that has arrived, and only for the same content.
      const std::string name = DigestOf(entry.digest() + entry.path());
      IncomingFile& file =
          files_.emplace_back(IncomingFile{&entry, incoming + absl::BytesToHexString(name)});
      Needed::File& asked = *needed.add_files();
      asked.set_entry(index);
      asked.set_received(std::min<uint64_t>(Examine(file.place).st_size, entry.size()));
      // A file that was only moved or renamed need not travel.
      const auto twin = by_digest.find(entry.digest());
      const bool has_twin = twin != by_digest.end() && current_.IsIntact(*twin->second);
      OfferBase(has_twin ? twin->second : nullptr, file, asked);
    }
    return needed;
  }

  void OfferBase(const TreeVersion::Item* twin, IncomingFile& file, Needed::File& asked) const {
    const TreeVersion::Item* known = twin != nullptr ? twin : current_.Find(file.entry->path());
    file.base = current_.At(twin != nullptr ? twin->entry().path() : file.entry->path());
    const Path elsewhere = Path(manifest_.base_folder()) / file.entry->path();
    if (twin == nullptr && elsewhere.is_absolute() && IsFile(elsewhere)) {
      file.base = elsewhere;
      known = nullptr;
    }
    const struct stat facts = Examine(file.base);
    if (!S_ISREG(facts.st_mode) || access(file.base.c_str(), R_OK) != 0) return file.base.clear();
    asked.mutable_base()->set_size(facts.st_size);
    if (known == nullptr || !current_.IsIntact(*known)) return;
    asked.mutable_base()->set_digest(known->entry().digest());
    asked.mutable_base()->set_build_id(known->entry().build_id());
  }

  // Of calls that were cut short. Only the parts of files that are still needed stay.
  absl::Status ClearLeftovers() const {
    const Path incoming = folder_.IncomingOf(number_);
    for (const Path& leftover :
         {TreeVersion::RecordOf(folder_.TreeOf(number_)), folder_.TreeOf(number_)}) {
      RETURN_IF_ERROR(RemoveTree(leftover));
    }
    std::set<absl::string_view> wanted;
    for (const IncomingFile& file : files_) wanted.insert(file.place);
    for (const Path& part : ListFolder(incoming)) {
      // A commit that was cut short may have made it read-only.
      chmod(part.c_str(), S_IRUSR | S_IWUSR);
      if (!wanted.contains(part.native())) unlink(part.c_str());
    }
    return MakeFolders(incoming);
  }

  absl::Status CheckSpace() const {
    uint64_t bytes = 0;
    for (const IncomingFile& file : files_) {
      const uint64_t reserved = Examine(file.place).st_blocks * uint64_t{S_BLKSIZE};
      bytes += file.entry->size() - std::min(reserved, file.entry->size());
    }
    std::error_code unknown;
    const uint64_t available = std::filesystem::space(folder_.path(), unknown).available;
    if (unknown || bytes <= available || manifest_.ignore_space()) return absl::OkStatus();
    return absl::ResourceExhaustedError(
        absl::StrCat("the disk is full: the deploy needs ", FormatBytes(bytes), " in ",
                     folder_.path().string(), ", which has ", FormatBytes(available), " free"));
  }

  absl::StatusOr<v1::DeployResponse> SignBase(uint32_t index) const {
    if (index >= files_.size()) return absl::InvalidArgumentError("no such file is needed");
    v1::DeployResponse response;
    // With an empty signature, the client sends the whole file.
    const std::string& base = files_[index].base;
    const Fd file = OpenFile(base, O_RDONLY).value_or(Fd());
    *response.mutable_signature() =
        Sign(file.get(), Examine(base).st_size).value_or(v1::Signature());
    return response;
  }

  absl::Status Receive(const DeployStream& stream) const {
    ContentReceiver receiver(files_);
    uint64_t taken = 0;
    v1::DeployResponse told;
    for (v1::DeployRequest request; stream.read(request);) {
      if (request.has_commit()) return receiver.Finish();
      if (request.has_sign()) {
        ASSIGN_OR_RETURN(const v1::DeployResponse signature, SignBase(request.sign()));
        stream.write(signature);
        continue;
      }
      if (!request.has_content()) return absl::InvalidArgumentError("a deploy has one manifest");
      for (const v1::Piece& piece : request.content().pieces()) {
        RETURN_IF_ERROR(receiver.Add(piece));
      }
      if ((taken += request.ByteSizeLong()) - told.taken() < kContentWindowBytes / 6) continue;
      told.set_taken(taken);
      stream.write(told);
    }
    return absl::AbortedError("the transfer ended early\nDeploy again.");
  }

  const DeployFolder& folder_;
  const uint64_t number_;
  const TreeVersion& current_;
  const v1::Manifest& manifest_;
  const NextVersion next_;
  std::vector<IncomingFile> files_;
};

absl::Status Converse(const DeployStore& store, const DeployStream& stream) {
  v1::DeployRequest request;
  if (stream.read(request) && request.has_check()) {
    ASSIGN_OR_RETURN(const DeployFolder folder, store.Folder(request.check().deploy()));
    if (Matches(folder, request.check())) {
      stream.write(Done(folder, 0));
      return absl::OkStatus();
    }
    v1::DeployResponse response;
    response.mutable_differs();
    stream.write(response);
    stream.read(request);
  }
  if (!request.has_manifest()) return absl::InvalidArgumentError("a deploy needs a manifest");
  ASSIGN_OR_RETURN(const DeployFolder folder, store.Folder(request.manifest().deploy()));
  RETURN_IF_ERROR(CheckManifest(request.manifest()));
  ASSIGN_OR_RETURN(const Fd lock, folder.Lock());
  RETURN_IF_ERROR(Settle(folder));
  ASSIGN_OR_RETURN(const TreeVersion current, folder.OpenCurrent());
  return Update(folder, current, request.manifest()).Run(stream);
}

}  // namespace

absl::Status UpdateDeploy(const DeployStore& store, const DeployStream& stream) {
  absl::Status status = Converse(store, stream);
  RetireOldVersions(store);
  return status;
}

}  // namespace jdbg::agent

#include "agent/files/deploy_update.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "agent/files/build_cleanup.h"
#include "agent/files/build_plan.h"
#include "agent/files/content_receiver.h"
#include "agent/files/deploy_removal.h"
#include "agent/files/manifest_check.h"
#include "agent/files/tree_files.h"
#include "base/text.h"
#include "proto/manifest.h"
#include "proto/protocol.h"

namespace jdbg::agent {
namespace {

using Needed = v1::DeployResponse::Needed;

// The caller holds the tree's lock.
absl::StatusOr<v1::DeployResponse> Conclude(Deploy& deploy, const v1::Manifest& manifest,
                                            const Build& build) {
  if (manifest.clears_leftovers() && manifest.purpose() == v1::Manifest::PURPOSE_TESTS &&
      deploy.folder().IsScratch()) {
    RETURN_IF_ERROR(RemoveTestLeftovers(deploy.folder(), build));
  }
  if (manifest.will_run()) deploy.Reserve(build.id());
  v1::DeployResponse response;
  v1::DeployResponse::Done& done = *response.mutable_done();
  done.set_folder(deploy.folder().tree());
  done.set_deploy(deploy.folder().name());
  done.set_build(build.id());
  for (const std::string& note : deploy.TakeNotes()) done.add_notes(note);
  return response;
}

bool Matches(const DeployFolder& folder, const Build& current,
             const v1::DeployRequest::Check& check) {
  if (current.id() == 0 || current.id() != folder.ReadMark(DeployFolder::kShown) ||
      !HasProvenances(current, check.header())) {
    return false;
  }
  const std::set<absl::string_view> origins(check.origins().begin(), check.origins().end());
  Digest digest;
  for (const BuildItem& item : current.items()) {
    const v1::FileEntry& entry = item.entry();
    if (!origins.contains(entry.origin())) continue;
    const std::string place = folder.InTree(entry.path());
    if (!LooksUnchanged(place, item) ||
        (entry.kind() == v1::FileEntry::KIND_FILE &&
         (Lstat(place).st_mode & ACCESSPERMS) != (entry.mode() & ACCESSPERMS))) {
      return false;
    }
    AddToDigest(entry, digest);
  }
  return digest.Finish() == check.digest();
}

absl::StatusOr<v1::DeployResponse> AnswerCheck(Deploy* deploy,
                                               const v1::DeployRequest::Check& check) {
  v1::DeployResponse response;
  response.mutable_differs();
  // One with no owner must be claimed first.
  if (deploy == nullptr || !deploy->folder().ReadOwner()) return response;
  RETURN_IF_ERROR(deploy->WithTreeLocked([&] {
    ASSIGN_OR_RETURN(const Build current, deploy->folder().ReadMarkedBuild(DeployFolder::kCurrent));
    if (Matches(deploy->folder(), current, check)) {
      ASSIGN_OR_RETURN(response, Conclude(*deploy, check.header(), current));
    }
    return absl::OkStatus();
  }));
  return response;
}

// Receives the files that a plan needs into `incoming/`.
class Transfer {
 public:
  // The bases are files of `bases`, a build in `base_folder`.
  Transfer(const DeployFolder& folder, const v1::Manifest& manifest,
           const DeployFolder& base_folder, const Build& bases)
      : folder_(folder), manifest_(manifest), base_folder_(base_folder), bases_(bases) {}

  absl::Status Run(const std::vector<int>& needed, const DeployStream& stream) {
    v1::DeployResponse response;
    *response.mutable_needed() = Ask(needed);
    RETURN_IF_ERROR(ClearLeftovers());
    RETURN_IF_ERROR(CheckSpace());
    stream.write(response);
    return Receive(stream);
  }

 private:
  Needed Ask(const std::vector<int>& indexes) {
    std::map<absl::string_view, const BuildItem*> by_digest;
    for (const BuildItem& item : bases_.items()) by_digest[item.entry().digest()] = &item;
    const std::string incoming = folder_.incoming() / "";
    Needed needed;
    for (const int index : indexes) {
      const v1::FileEntry& entry = manifest_.entries(index);
      IncomingFile& file =
          files_.emplace_back(IncomingFile{&entry, incoming + DeployFolder::StoredName(entry)});
      Needed::File& asked = *needed.add_files();
      asked.set_entry(index);
      asked.set_received(std::min<uint64_t>(Lstat(file.place).st_size, entry.size()));
      // A file that was only moved or renamed need not travel.
      const auto twin = by_digest.find(entry.digest());
      const bool has_twin = twin != by_digest.end() &&
                            LooksUnchanged(base_folder_.Locate(*twin->second), *twin->second);
      OfferBase(has_twin ? twin->second : nullptr, file, asked);
    }
    return needed;
  }

  void OfferBase(const BuildItem* twin, IncomingFile& file, Needed::File& asked) const {
    const BuildItem* known = twin != nullptr ? twin : bases_.Find(file.entry->path());
    if (known != nullptr) file.base = base_folder_.Locate(*known);
    if (twin == nullptr && !manifest_.base_folder().empty()) {
      const Path elsewhere = Path(manifest_.base_folder()) / file.entry->path();
      if (elsewhere.is_absolute() && IsFile(elsewhere)) {
        file.base = elsewhere;
        known = nullptr;
      }
    }
    if (file.base.empty()) return;
    const struct stat facts = Lstat(file.base);
    if (!S_ISREG(facts.st_mode) || access(file.base.c_str(), R_OK) != 0) return file.base.clear();
    asked.mutable_base()->set_size(facts.st_size);
    if (known == nullptr || !LooksUnchanged(file.base, *known)) return;
    asked.mutable_base()->set_digest(known->entry().digest());
    asked.mutable_base()->set_build_id(known->entry().build_id());
  }

  // Of calls that were cut short. Only the parts of files that are still needed stay.
  absl::Status ClearLeftovers() const {
    std::set<absl::string_view> wanted;
    for (const IncomingFile& file : files_) wanted.insert(file.place);
    for (const Path& part : ListFolder(folder_.incoming())) {
      // A commit that was cut short may have made it read-only.
      chmod(part.c_str(), S_IRUSR | S_IWUSR);
      if (!wanted.contains(part.native())) unlink(part.c_str());
    }
    return MakeFolders(folder_.incoming());
  }

  absl::Status CheckSpace() const {
    uint64_t bytes = 0;
    for (const IncomingFile& file : files_) {
      const uint64_t reserved = Lstat(file.place).st_blocks * uint64_t{S_BLKSIZE};
      bytes += file.entry->size() - std::min(reserved, file.entry->size());
    }
    std::error_code unknown;
    const uint64_t available = std::filesystem::space(folder_.path(), unknown).available;
    if (unknown || bytes <= available || manifest_.is_forced()) return absl::OkStatus();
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
    *response.mutable_signature() = Sign(file.get(), Lstat(base).st_size).value_or(v1::Signature());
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
  const v1::Manifest& manifest_;
  const DeployFolder& base_folder_;
  const Build& bases_;
  std::vector<IncomingFile> files_;
};

absl::Status ReceiveFiles(DeployStore& store, Deploy& deploy, const v1::Manifest& manifest,
                          const BuildPlan& plan, const DeployStream& stream) {
  const DeployFolder& folder = deploy.folder();
  // A new checkout's files are mostly those of another checkout of the project.
  const Deploy* const sibling = plan.current().id() == 0 ? store.FindSibling(deploy) : nullptr;
  if (sibling == nullptr)
    return Transfer(folder, manifest, folder, plan.current()).Run(plan.needed(), stream);
  const Build bases = sibling->folder().ReadMarkedBuild(DeployFolder::kCurrent).value_or(Build());
  return Transfer(folder, manifest, sibling->folder(), bases).Run(plan.needed(), stream);
}

// The caller holds the transfer's lock.
absl::StatusOr<v1::DeployResponse> Update(DeployStore& store, Deploy& deploy,
                                          const v1::Manifest& manifest,
                                          const DeployStream& stream) {
  std::optional<BuildPlan> plan;
  v1::DeployResponse response;
  RETURN_IF_ERROR(deploy.WithTreeLocked([&] {
    ASSIGN_OR_RETURN(BuildPlan made, BuildPlan::Make(deploy.folder(), manifest));
    if (plan.emplace(std::move(made)).ChangesNothing()) {
      ASSIGN_OR_RETURN(response, Conclude(deploy, manifest, plan->current()));
    }
    return absl::OkStatus();
  }));
  if (!response.has_done()) {
    if (plan->ChangesFiles()) RETURN_IF_ERROR(ReceiveFiles(store, deploy, manifest, *plan, stream));
    ASSIGN_OR_RETURN(const Build build, plan->Finish());
    if (manifest.purpose() == v1::Manifest::PURPOSE_SOURCES && !plan->needed().empty()) {
      AgeBuildOutputs(
          deploy.folder(),
          build.Find(manifest.entries(plan->needed().front()).path())->modified_nanoseconds());
    }
    RETURN_IF_ERROR(deploy.WithTreeLocked([&] {
      RETURN_IF_ERROR(deploy.Commit(build, !plan->needed().empty()));
      ASSIGN_OR_RETURN(response, Conclude(deploy, manifest, build));
      return absl::OkStatus();
    }));
  }
  response.mutable_done()->set_removed(plan->removed());
  for (const std::string& note : plan->notes()) response.mutable_done()->add_notes(note);
  return response;
}

// What the client need not wait for.
void CleanUpAfter(DeployStore& store, Deploy& deploy, const v1::Manifest& manifest) {
  // What a cancelled deploy has sent is of no use once a later one has succeeded.
  if (const auto lock = deploy.folder().LockTransfer(LOCK_NB);
      lock.ok() && !IsForOneRun(manifest)) {
    RemoveTree(deploy.folder().incoming()).IgnoreError();
  }
  RemoveOldJobDeploys(store, deploy);
  deploy.SyncAndCleanUp();
}

}  // namespace

absl::Status UpdateDeploy(DeployStore& store, const DeployStream& stream) {
  v1::DeployRequest request;
  if (stream.read(request) && request.has_check()) {
    const v1::Manifest& header = request.check().header();
    Deploy* const deploy = store.Find(header.checkout(), header.deploy());
    ASSIGN_OR_RETURN(const v1::DeployResponse answer, AnswerCheck(deploy, request.check()));
    stream.write(answer);
    if (answer.has_done()) {
      CleanUpAfter(store, *deploy, header);
      return absl::OkStatus();
    }
    stream.read(request);
  }
  if (!request.has_manifest()) return absl::InvalidArgumentError("a deploy needs a manifest");
  RETURN_IF_ERROR(CheckManifest(request.manifest()));
  ASSIGN_OR_RETURN(DeployStore::Claimed claimed, store.Claim(request.manifest()));
  ASSIGN_OR_RETURN(const v1::DeployResponse done,
                   Update(store, *claimed.deploy, request.manifest(), stream));
  claimed.transfer_lock.Close();
  stream.write(done);
  CleanUpAfter(store, *claimed.deploy, request.manifest());
  return absl::OkStatus();
}

}  // namespace jdbg::agent

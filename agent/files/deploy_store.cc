#include "agent/files/deploy_store.h"

#include <fcntl.h>
#include <sys/file.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace jdbg::agent {
namespace {

constexpr size_t kIdLengthInName = 8;

absl::Status CheckFolderName(const std::string& name) {
  if (IsPlainRelativePath(name) && !absl::StrContains(name, '/')) return absl::OkStatus();
  return absl::InvalidArgumentError("'" + name + "' is not a valid name for a deploy's folder");
}

std::string PrivateName(const v1::Checkout& checkout, const std::string& name) {
  return absl::StrCat(name, "-", checkout.id().substr(0, kIdLengthInName));
}

// What its programs made then goes to the user's next checkout of that name, as after a move.
bool IsOwnRemovedDeploy(const DeployFolder& folder, const v1::Checkout& checkout) {
  const std::optional<v1::DeployOwner> owner = folder.ReadOwner();
  return owner && owner->checkout().user_id() == checkout.user_id() &&
         ReadLink(folder.path() / DeployFolder::kCurrent) == "0";
}

bool BelongsTo(const v1::DeployOwner& owner, const v1::Checkout& checkout) {
  if (checkout.shares() || checkout.id().empty()) return owner.checkout().shares();
  return !owner.checkout().shares() && owner.checkout().id() == checkout.id();
}

}  // namespace

Deploy* DeployStore::Get(const std::string& folder_name) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Deploy>& deploy = deploys_[folder_name];
  if (!deploy) deploy = std::make_unique<Deploy>(DeployFolder(root_ / folder_name), start_guard_);
  return deploy.get();
}

absl::StatusOr<Deploy*> DeployStore::Open(const std::string& folder_name) {
  RETURN_IF_ERROR(CheckFolderName(folder_name));
  if (IsFolder(root_ / folder_name)) return Get(folder_name);
  return absl::NotFoundError("there is no deploy named " + folder_name +
                             "\n`jdbg deploys list` shows the names.");
}

std::vector<Deploy*> DeployStore::List() {
  std::vector<Deploy*> deploys;
  for (const Path& path : ListFolder(root_)) {
    if (IsFolder(path)) deploys.push_back(Get(path.filename()));
  }
  return deploys;
}

Deploy* DeployStore::Find(const v1::Checkout& checkout, const std::string& name) {
  for (const std::string& folder_name : {PrivateName(checkout, name), name}) {
    if (checkout.shares() && folder_name != name) continue;
    Deploy* const deploy = Open(folder_name).value_or(nullptr);
    if (deploy == nullptr) continue;
    const std::optional<v1::DeployOwner> owner = deploy->folder().ReadOwner();
    if (owner ? BelongsTo(*owner, checkout) : folder_name == name) return deploy;
  }
  return nullptr;
}

absl::StatusOr<Deploy*> DeployStore::Choose(const v1::Manifest& manifest) {
  const v1::Checkout& checkout = manifest.checkout();
  std::string name = manifest.deploy();
  if (Deploy* const found = Find(checkout, name)) {
    // What release 0.1 deployed has no owner. A suite must not take it, since it would empty it.
    if (found->folder().ReadOwner() || manifest.purpose() != v1::Manifest::PURPOSE_TESTS)
      return found;
  }
  const bool is_taken =
      IsFolder(root_ / name) && !IsOwnRemovedDeploy(Get(name)->folder(), checkout);
  if (is_taken && !checkout.shares() && !checkout.id().empty()) {
    name = PrivateName(checkout, name);
  } else if (is_taken) {
    const v1::Checkout owner =
        Get(name)->folder().ReadOwner().value_or(v1::DeployOwner()).checkout();
    const bool may_take_over =
        manifest.is_forced() || owner.is_temporary() || owner.user_id() == checkout.user_id();
    if (!checkout.shares() || !may_take_over) {
      return absl::FailedPreconditionError(
          absl::StrCat("the deploy ", name, " belongs to ", owner.user(), ", in ", owner.folder(),
                       checkout.shares()
                           ? "\nChoose another `name` in jdbg.toml, set the same one there too, or "
                             "share that deploy with --force."
                           : "\nUpgrade jdbg, so that you get a deploy of your own."));
    }
  }
  RETURN_IF_ERROR(CheckFolderName(name));
  return Get(name);
}

absl::StatusOr<DeployStore::Claimed> DeployStore::Claim(const v1::Manifest& manifest) {
  RETURN_IF_ERROR(CheckFolderName(manifest.deploy()));
  RETURN_IF_ERROR(MakeFolders(root_));
  while (true) {
    ASSIGN_OR_RETURN(Fd naming, LockFile(root_, LOCK_EX, O_RDONLY));
    ASSIGN_OR_RETURN(Deploy* const deploy, Choose(manifest));
    const DeployFolder& folder = deploy->folder();
    RETURN_IF_ERROR(MakeFolders(folder.path()));
    const std::optional<v1::DeployOwner> known = folder.ReadOwner();
    if (!manifest.checkout().id().empty() && !(known && BelongsTo(*known, manifest.checkout()))) {
      v1::DeployOwner owner;
      *owner.mutable_checkout() = manifest.checkout();
      owner.set_name(manifest.deploy());
      owner.set_purpose(manifest.purpose());
      RETURN_IF_ERROR(folder.SetOwner(std::move(owner)));
      if (folder.name() != manifest.deploy() &&
          manifest.purpose() == v1::Manifest::PURPOSE_PROGRAMS &&
          !manifest.checkout().is_temporary() && !manifest.provenances().empty() &&
          !manifest.provenances(0).is_for_one_run()) {
        folder.AddNote(
            absl::StrCat("another checkout has the name ", manifest.deploy(),
                         " on this board, so this one deploys to ", folder.name(),
                         ". Checkouts that set the same `name` in jdbg.toml share a deploy"));
      }
    }
    naming.Close();
    absl::StatusOr<Fd> lock = folder.LockTransfer();
    if (!absl::IsNotFound(lock.status())) RETURN_IF_ERROR(lock.status());
    // Else the deploy was removed while this call waited.
    struct stat facts {};
    if (lock.ok() && fstat(lock->get(), &facts) == 0 && facts.st_nlink > 0) {
      return Claimed{deploy, *std::move(lock)};
    }
  }
}

Deploy* DeployStore::FindSibling(const Deploy& deploy) {
  const std::optional<v1::DeployOwner> own = deploy.folder().ReadOwner();
  Deploy* latest = nullptr;
  for (Deploy* const other : own ? List() : std::vector<Deploy*>()) {
    const DeployFolder& folder = other->folder();
    const std::optional<v1::DeployOwner> owner = folder.ReadOwner();
    if (other == &deploy || (owner ? owner->name() : folder.name()) != own->name()) continue;
    if (latest == nullptr ||
        folder.ReadMark(DeployFolder::kUsed) > latest->folder().ReadMark(DeployFolder::kUsed)) {
      latest = other;
    }
  }
  return latest;
}

}  // namespace jdbg::agent

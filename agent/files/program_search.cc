#include "agent/files/program_search.h"

#include <algorithm>

#include "agent/files/tree_files.h"

namespace jdbg::agent {
namespace {

constexpr int kMaxOtherPrograms = 10;

// A file that was only sent to be run must not hide the project's own `bin/NAME`.
bool IsHiddenStray(const Build& build, const BuildItem& exact) {
  const v1::Provenance* const sent = build.FindProvenance(exact.entry().origin());
  return sent != nullptr && sent->is_for_one_run() && sent->profile().empty() &&
         std::ranges::any_of(build.items(), [&](const BuildItem& item) {
           return item.entry().kind() != v1::FileEntry::KIND_FOLDER &&
                  item.entry().path().ends_with("/" + exact.entry().path());
         });
}

class ProgramSearch {
 public:
  explicit ProgramSearch(const v1::FindProgramRequest& request) : request_(request) {}

  bool has_match() const { return !response_.matches().empty(); }

  // `build_id` is zero for the current build.
  void Search(Deploy& deploy, uint64_t build_id, bool is_own) {
    const DeployFolder& folder = deploy.folder();
    if (is_own && response_.own_folder().empty()) response_.set_own_folder(folder.tree());
    unreadable_.Update(deploy.WithTreeLocked([&] {
      ASSIGN_OR_RETURN(const Build build, build_id != 0
                                              ? folder.ReadBuild(build_id)
                                              : folder.ReadMarkedBuild(DeployFolder::kCurrent));
      const BuildItem* const exact = build.Find(request_.name());
      const bool has_exact = exact != nullptr &&
                             exact->entry().kind() != v1::FileEntry::KIND_FOLDER &&
                             !IsHiddenStray(build, *exact);
      for (const BuildItem& item : build.items()) {
        const v1::FileEntry& entry = item.entry();
        if (entry.kind() == v1::FileEntry::KIND_FOLDER) continue;
        if (has_exact ? &item == exact
                      : (&item != exact && Path(entry.path()).filename() == request_.name())) {
          AddMatch(folder, build, entry, is_own);
          deploy.Reserve(build.id());
        } else if ((entry.mode() & S_IXUSR) != 0 && response_.others_size() < kMaxOtherPrograms) {
          Describe(folder, entry, is_own, *response_.add_others());
        }
      }
      return absl::OkStatus();
    }));
  }

  absl::StatusOr<v1::FindProgramResponse> Finish() {
    // One damaged deploy must not hide the others' programs.
    if (!has_match()) RETURN_IF_ERROR(unreadable_);
    if (has_match()) response_.clear_others();
    return response_;
  }

 private:
  static void Describe(const DeployFolder& folder, const v1::FileEntry& entry, bool is_own,
                       v1::DeployedProgram& program) {
    program.set_deploy(folder.name());
    program.set_folder(folder.tree());
    *program.mutable_entry() = entry;
    program.set_is_own(is_own);
  }

  void AddMatch(const DeployFolder& folder, const Build& build, const v1::FileEntry& entry,
                bool is_own) {
    v1::DeployedProgram& program = *response_.add_matches();
    Describe(folder, entry, is_own, program);
    program.set_build(build.id());
    program.set_purpose(folder.ReadOwner().value_or(v1::DeployOwner()).purpose());
    const v1::Provenance* const latest = build.FindProvenance(entry.origin());
    const v1::Provenance* const own =
        build.FindProvenance(entry.origin(), request_.checkout().id());
    if (latest != nullptr) *program.mutable_provenance() = *latest;
    if (own != nullptr && own != latest) *program.mutable_own_provenance() = *own;
    for (const BuildItem& item : build.items()) {
      if (item.entry().origin() == entry.origin() &&
          item.entry().kind() == v1::FileEntry::KIND_FILE && IsCode(item.entry()) &&
          !HasDeployedContent(folder.Locate(item), item)) {
        program.add_edited(item.entry().path());
      }
    }
  }

  const v1::FindProgramRequest& request_;
  v1::FindProgramResponse response_;
  absl::Status unreadable_;
};

bool IsVisibleTo(const DeployFolder& folder, const v1::Checkout& checkout) {
  const std::optional<v1::DeployOwner> owner = folder.ReadOwner();
  if (folder.name().starts_with('.')) return false;
  return !owner || owner->checkout().shares() || owner->checkout().user_id() == checkout.user_id();
}

}  // namespace

absl::StatusOr<v1::FindProgramResponse> FindProgram(DeployStore& store,
                                                    const v1::FindProgramRequest& request) {
  ProgramSearch search(request);
  v1::Checkout checkout = request.checkout();
  std::vector<Deploy*> others = store.List();
  for (const std::string& name : request.deploys()) {
    Deploy* const own = store.Find(checkout, name);
    if (own != nullptr) search.Search(*own, request.build(), /*is_own=*/true);
    if (search.has_match() || request.build() != 0) return search.Finish();
    std::erase(others, own);
    // Only the first name can be a shared one.
    checkout.set_shares(false);
  }
  for (Deploy* const other : others) {
    if (IsVisibleTo(other->folder(), checkout)) search.Search(*other, 0, /*is_own=*/false);
  }
  return search.Finish();
}

}  // namespace jdbg::agent

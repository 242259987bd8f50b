#ifndef JDBG_TESTS_UNIT_DEPLOY_FIXTURE_H_
#define JDBG_TESTS_UNIT_DEPLOY_FIXTURE_H_

#include <deque>
#include <map>

#include "absl/strings/str_join.h"
#include "agent/files/deploy_update.h"
#include "base/digest.h"
#include "client/lib/deploy/piece_writer.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {

// Plays the client against the agent's deploy store, in this process.
class DeployFixture : public Sandbox {
 protected:
  using Entry = v1::FileEntry;

  static Entry Make(const std::string& path, Entry::Kind kind) {
    Entry entry;
    entry.set_path(path);
    entry.set_kind(kind);
    entry.set_origin(".");
    return entry;
  }

  static Entry Folder(const std::string& path) { return Make(path, Entry::KIND_FOLDER); }

  static Entry Link(const std::string& path, const std::string& target) {
    Entry entry = Make(path, Entry::KIND_SYMLINK);
    entry.set_link_target(target);
    return entry;
  }

  Entry Program(const std::string& path, const std::string& content) {
    return File(path, content, 0755);
  }

  Entry File(const std::string& path, const std::string& content, mode_t mode = 0644) {
    Entry entry = Make(path, Entry::KIND_FILE);
    entry.set_digest(DigestOf(content));
    entry.set_size(content.size());
    entry.set_mode(mode);
    contents_[entry.digest()] = content;
    return entry;
  }

  // Plays the client. `alter` may change what it sends of each file, or return false to vanish.
  absl::Status Apply(std::vector<Entry> entries,
                     const std::function<bool(std::string&)>& alter = nullptr) {
    std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.path(); });
    std::deque<v1::DeployRequest> requests(1);
    *requests[0].mutable_manifest() = header_;
    requests[0].mutable_manifest()->mutable_entries()->Add(entries.begin(), entries.end());
    sent_.clear();
    const auto read = [&](v1::DeployRequest& request) {
      if (requests.empty()) return false;
      request = requests.front();
      requests.pop_front();
      return true;
    };
    const auto answer = [&](const v1::DeployResponse& response) {
      if (response.has_done()) done_ = response.done();
      if (!response.has_needed()) return;
      PieceWriter out([&](const v1::DeployRequest& request, uint64_t /*covered*/) {
        requests.push_back(request);
        return absl::OkStatus();
      });
      for (const auto& file : response.needed().files()) {
        std::string rest = contents_[entries[file.entry()].digest()].substr(file.received());
        sent_.push_back(entries[file.entry()].path() + "=" + rest);
        const bool stays = !alter || alter(rest);
        EXPECT_OK(out.AddBytes(rest));
        EXPECT_OK(out.Flush());
        if (!stays) return;
      }
      requests.emplace_back().mutable_commit();
    };
    return agent::UpdateDeploy(*store_, {read, answer});
  }

  DeployFixture() { header_.set_deploy("app"); }

  agent::Deploy& deploy() { return *store_->Open(done_.deploy()).value(); }
  std::string notes() const { return absl::StrJoin(done_.notes(), "\n"); }

  // As a new `serve` does.
  void Restart() {
    store_.emplace(At(""));
    for (agent::Deploy* const deploy : store_->List()) deploy->SyncAndCleanUp();
  }

  // Of a folder, without the folder's own path.
  std::vector<std::string> Names(const Path& folder) const {
    std::vector<std::string> names;
    for (const Path& path : ListFolder(At(folder))) names.push_back(path.filename());
    return names;
  }

  std::optional<agent::DeployStore> store_{std::in_place, At("")};
  // The manifest, but for its entries.
  v1::Manifest header_;
  v1::DeployResponse::Done done_;
  std::map<std::string, std::string> contents_;
  std::vector<std::string> sent_;
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_UNIT_DEPLOY_FIXTURE_H_

#ifndef JDBG_AGENT_FILES_DEPLOY_FOLDER_H_
#define JDBG_AGENT_FILES_DEPLOY_FOLDER_H_

#include <optional>
#include <string>
#include <vector>

#include "agent/files/build.h"

namespace jdbg::agent {

// The layout of one deploy on disk.
//
//   tree/          The deployed files, and whatever programs make. It is never moved or copied.
//   records/ID     A build's list of files.
//   files/ID/      The files that arrived with that build, while they are not in the tree.
//   incoming/      The files of a transfer that has not been committed.
//   runs/ID/       A build's files, for a program that cannot use those in the tree.
//   owner, notes   Whose deploy it is, and what that user has not been told yet.
//
// Marks are symbolic links, because a link has no content that a power cut could lose.
class DeployFolder {
 public:
  // The latest build.
  static constexpr const char* kCurrent = "current";
  // The build whose files the tree has.
  static constexpr const char* kShown = "shown";
  // Grows with each use of a CI job's deploy, whatever the clock does.
  static constexpr const char* kUsed = "used";

  explicit DeployFolder(Path path) : path_(std::move(path)), tree_(path_ / "tree") {}

  const Path& path() const { return path_; }
  std::string name() const { return path_.filename(); }
  const std::string& tree() const { return tree_; }
  Path records() const { return path_ / "records"; }
  Path files() const { return path_ / "files"; }
  Path incoming() const { return path_ / "incoming"; }
  Path runs() const { return path_ / "runs"; }

  // The same for the same content, so that a later transfer finds the part that has arrived.
  static std::string StoredName(const v1::FileEntry& entry);

  std::string InTree(const std::string& path) const { return tree_ + "/" + path; }
  std::string OutsideTree(const BuildItem& item) const;
  // Whichever of those two places has the item.
  std::string Locate(const BuildItem& item) const;

  // Zero when there is no such mark.
  uint64_t ReadMark(const char* mark) const;
  absl::Status SetMark(const char* mark, uint64_t number) const;

  Path RecordOf(uint64_t id) const { return records() / std::to_string(id); }
  // With no record, it lists nothing and has the id zero.
  absl::StatusOr<Build> ReadBuild(uint64_t id) const;
  absl::StatusOr<Build> ReadMarkedBuild(const char* mark) const {
    return ReadBuild(ReadMark(mark));
  }

  // Unset for what release 0.1 deployed.
  std::optional<v1::DeployOwner> ReadOwner() const;
  absl::Status SetOwner(v1::DeployOwner owner) const;
  // Whether it holds only tests or sources, so that nothing in it is a user's data.
  bool IsScratch() const;

  // A file may be set aside while no client listens. The next deploy or run tells of it.
  void AddNote(const std::string& note) const;
  std::vector<std::string> TakeNotes() const;

  // The first is held for a whole transfer, the second for a change of the tree or the marks.
  // `flags` is zero or LOCK_NB.
  absl::StatusOr<Fd> LockTransfer(int flags = 0) const;
  absl::StatusOr<Fd> LockTree() const;

 private:
  Path path_;
  std::string tree_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FILES_DEPLOY_FOLDER_H_

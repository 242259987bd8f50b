#ifndef JDBG_AGENT_SESSIONS_SCRATCH_FOLDER_H_
#define JDBG_AGENT_SESSIONS_SCRATCH_FOLDER_H_

#include <memory>
#include <string>
#include <utility>

#include "base/files.h"

namespace jdbg::agent {

// A session's private folder, removed when this is destroyed. A link among the agent's records
// names it before it exists, so no kill can leave one that the next `serve` does not know of.
class ScratchFolder {
 public:
  static absl::StatusOr<std::unique_ptr<ScratchFolder>> Create(const Path& records,
                                                               const Path& parent,
                                                               const std::string& session_id);
  // For a `serve` that has no session yet.
  static void RemoveAbandoned(const Path& records);

  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { Remove(); }

  const Path& path() const { return path_; }
  void Remove() const;

 private:
  ScratchFolder(Path record, Path path) : record_(std::move(record)), path_(std::move(path)) {}

  const Path record_;
  const Path path_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_SCRATCH_FOLDER_H_

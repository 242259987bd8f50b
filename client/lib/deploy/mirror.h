#ifndef JDBG_CLIENT_LIB_DEPLOY_MIRROR_H_
#define JDBG_CLIENT_LIB_DEPLOY_MIRROR_H_

#include <functional>

#include "client/lib/target/agent_client.h"

namespace jdbg {

struct MirrorOptions {
  // With `resolve_links`, the folder stands for the board's root, and links are made relative so
  // that they stay inside it. Without, it gets the one root under that root's real name.
  v1::SurveyRequest survey;
  Path folder;
  // Optional. It is asked about each file.
  std::function<bool(const v1::FileEntry&)> is_wanted;
  ProgressCallback on_progress;
  // Optional. Such a library comes without its GPU code and large tables.
  std::function<bool(const v1::FileEntry&)> is_only_for_linking;
};

struct Mirrored {
  uint32_t files = 0;
  uint64_t bytes = 0;
  uint32_t files_fetched = 0;
  uint64_t bytes_fetched = 0;
  uint32_t files_removed = 0;
};

// Makes the folder hold what the survey lists and nothing else. Files keep the board's times, by
// which the next call knows them. Whatever the board says, nothing outside the folder is written.
absl::StatusOr<Mirrored> Mirror(AgentClient& agent, const MirrorOptions& options);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_MIRROR_H_

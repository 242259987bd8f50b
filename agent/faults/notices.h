#ifndef JDBG_AGENT_FAULTS_NOTICES_H_
#define JDBG_AGENT_FAULTS_NOTICES_H_

#include <optional>
#include <vector>

#include "agent/faults/thread_state.h"
#include "base/files.h"
#include "jdbg/v1/faults.pb.h"
#include "recorder/notice.h"

namespace jdbg::agent {

// What the recorder in a process has to say. Its thread waits for as long as this lives.
struct ReceivedNotice {
  recorder::Notice::Kind kind;
  siginfo_t signal;
  pid_t pid;
  ThreadState state;
  std::vector<v1::Frame> python_frames;
  Fd connection;
};

// For the recorder in this folder.
absl::StatusOr<Fd> ListenForNotices(const Path& folder);
// Nothing if none is waiting.
std::optional<ReceivedNotice> ReceiveNotice(const Fd& listener);
// Nothing if it is cut short, or from a stranger.
std::optional<ReceivedNotice> ReadNotice(Fd connection);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_NOTICES_H_

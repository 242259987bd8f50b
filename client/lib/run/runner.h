#ifndef JDBG_CLIENT_LIB_RUN_RUNNER_H_
#define JDBG_CLIENT_LIB_RUN_RUNNER_H_

#include "absl/time/time.h"
#include "client/lib/run/program_io.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"

namespace jdbg {

inline constexpr int kExitGpuFault = 123;
inline constexpr int kExitTimedOut = 124;
// jdbg, the link or the board failed. Programs rarely use this code themselves.
inline constexpr int kExitFailed = 125;

struct RunOptions {
  // The agent keeps the time.
  v1::StartSession::Timeout timeout;
  // Unset, the program is left entirely alone.
  std::optional<v1::StartSession::Catch> catch_faults;
  // A session to resume, instead of starting the launch.
  std::optional<v1::SessionSummary> kept;
};

struct RunResult {
  // For jdbg to exit with, unless the GPU faulted.
  int code = 0;
  // "was killed by SIGSEGV"
  std::string outcome;
  int signal = 0;
  bool timed_out = false;
  bool had_strays = false;
  // jdbg itself was told to stop.
  bool was_cancelled = false;
  // Without the wait for the board.
  absl::Time start;
  absl::Duration duration;
  std::optional<v1::Evidence> evidence;
  // As `Exit` has them.
  std::string unchecked_reason;
  std::string out_of_memory;
  v1::CheckLimits check_limits;
  // The last megabyte or more of output and errors together.
  std::string last_output;
  google::protobuf::RepeatedPtrField<v1::Change> changes;
};

// Runs a program on the board. Cancelling the agent's job ends it.
absl::StatusOr<RunResult> RunProgram(AgentClient& agent, const Launch& launch,
                                     const RunOptions& options, ProgramIo& io);

// Starts it, and leaves it running. Returns its session's id.
absl::StatusOr<std::string> StartDetached(AgentClient& agent, const Launch& launch,
                                          const RunOptions& options);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_RUNNER_H_

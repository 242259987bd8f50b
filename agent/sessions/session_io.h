#ifndef JDBG_AGENT_SESSIONS_SESSION_IO_H_
#define JDBG_AGENT_SESSIONS_SESSION_IO_H_

#include <map>
#include <string>
#include <vector>

#include "agent/sessions/input_queue.h"
#include "agent/sessions/output_log.h"
#include "agent/sessions/run_timer.h"
#include "base/fd.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg::agent {

// The pipes or terminal between `serve` and a session's processes. Nothing here blocks.
class SessionIo {
 public:
  static absl::StatusOr<SessionIo> Create(const v1::StartSession& request);

  // The far ends, in the order of the process's descriptors. Close them once it has started.
  std::vector<Fd> TakeProcessEnds() { return std::move(process_ends_); }

  // Empty when the program has pipes.
  const std::string& terminal_path() const { return terminal_path_; }
  std::map<v1::Stream, InputQueue>& inputs() { return inputs_; }
  std::vector<int> OpenOutputs() const;

  // Moves what is waiting into `log` as far as that has room, and returns whether there was any. A
  // program whose output is not being read never holds the debugger's up.
  bool ReadOutput(OutputLog& log, RunTimer& timer, bool has_exited);
  // Negative when it is closed.
  int OutputFd(v1::Stream stream) const;

  void Resize(const v1::TerminalSize& size) const;

  // Removes and returns what was typed on the terminal and not read.
  std::string ReclaimInput();

 private:
  absl::Status AddInputPipe(v1::Stream stream);
  absl::Status AddOutputPipe(v1::Stream stream);
  absl::Status AddTerminal(const v1::TerminalSize& size, bool pass_to_process);
  std::string Drain(v1::Stream stream);

  std::vector<Fd> process_ends_;
  std::map<v1::Stream, InputQueue> inputs_;
  std::map<v1::Stream, Fd> outputs_;
  std::string terminal_path_;
  // The program's side, held open so that the terminal lasts from one run to the next.
  Fd terminal_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_SESSIONS_SESSION_IO_H_

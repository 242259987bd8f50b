#include "agent/sessions/safe_detach.h"

#include <re2/re2.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "agent/sessions/process_tree.h"
#include "base/fd.h"
#include "base/process_status.h"

namespace jdbg::agent {
namespace {

constexpr std::chrono::seconds kTimeForCall{3};
constexpr int kMaxNestedCalls = 8;

class MiConversation {
 public:
  MiConversation(int commands, int replies) : commands_(commands), replies_(replies) {}

  bool is_open() const { return is_open_; }

  // Returns all that the debugger says up to the end of its answer. Unset if it gives none in time.
  std::optional<std::string> Ask(const std::string& command) {
    is_open_ = is_open_ && WriteAll(commands_, absl::StrCat(++token_, command, "\n"));
    return AwaitAnswer();
  }
  std::optional<std::string> AwaitAnswer() { return Await(absl::StrCat(token_, "^")); }

  std::optional<std::string> Await(const std::string& line_start) {
    const auto deadline = std::chrono::steady_clock::now() + kTimeForCall;
    while (is_open_ && std::chrono::steady_clock::now() < deadline) {
      const size_t end = heard_.find('\n', heard_.find(line_start));
      if (end != std::string::npos) {
        std::string said = heard_.substr(0, end);
        heard_.erase(0, end);
        return said;
      }
      if (!WaitReadable({replies_}, absl::Milliseconds(50))) continue;
      const std::string more = ReadSome(replies_).value_or("");
      is_open_ = !more.empty();
      heard_ += more;
    }
    return std::nullopt;
  }

 private:
  const int commands_;
  const int replies_;
  bool is_open_ = true;
  // Far above the client's.
  int token_ = 900'000'000;
  std::string heard_;
};

// SIGINT would go unseen in a process that blocks it. The debugger swallows a SIGSTOP that it has
// unwound a call for.
void InterruptCall(pid_t debugger) {
  for (const pid_t pid : ListAttachedProcesses(debugger)) {
    kill(pid, IsInSignalMask(ReadProcessStatus(pid)["SigBlk"], SIGINT) ? SIGSTOP : SIGINT);
  }
}

void UnwindCall(MiConversation& gdb, const std::string& thread) {
  static const LazyRE2 kCaller = {R"re(level="(\d+)",[^}]*func="<function called from gdb>")re"};
  int level = 0;
  if (RE2::PartialMatch(gdb.Ask("-stack-list-frames --thread " + thread).value_or(""), *kCaller,
                        &level)) {
    gdb.Ask(absl::StrCat("-exec-return --thread ", thread, " --frame ", level - 1));
  }
}

}  // namespace

void FinishDebuggerCalls(pid_t debugger, int commands, int replies) {
  MiConversation gdb(commands, replies);
  // The debugger reads no command during a call.
  if (!gdb.Ask("-break-delete") && gdb.is_open()) {
    InterruptCall(debugger);
    if (!gdb.AwaitAnswer()) return;
  }
  // What remains are calls that a breakpoint or a signal has stopped.
  static const LazyRE2 kThread = {R"re(thread-id="(\d+)")re"};
  for (int call = 0; call < kMaxNestedCalls; ++call) {
    const std::string calls =
        gdb.Ask(R"(-interpreter-exec console "maintenance print dummy-frames")").value_or("");
    if (!absl::StrContains(calls, "id={")) return;
    gdb.Ask("-exec-continue");
    if (gdb.Await("*stopped") || !gdb.is_open()) continue;
    InterruptCall(debugger);
    gdb.Await("*stopped");
    const std::string threads = gdb.Ask("-thread-list-ids").value_or("");
    re2::StringPiece rest(threads);
    for (std::string thread; RE2::FindAndConsume(&rest, *kThread, &thread);)
      UnwindCall(gdb, thread);
    // It must not get the signal that has interrupted it.
    gdb.Ask(R"(-interpreter-exec console "handle SIGSTOP nopass")");
  }
}

}  // namespace jdbg::agent

#ifndef JDBG_CLIENT_LIB_TARGET_TRANSPORT_H_
#define JDBG_CLIENT_LIB_TARGET_TRANSPORT_H_

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "base/subprocess.h"
#include "client/lib/job/job.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg {

// Runs commands on a target: through ssh, through the user's --via command, or directly.
//
// They run away from the terminal, or the Ctrl-C that pauses a program would also cut the link.
// So they cannot prompt; where ssh must, WithLogin lets it.
class Transport {
 public:
  // `job` gets the messages of all that uses this transport, and cancels it.
  Transport(v1::Target target, Path jdbg_home, Job job)
      : target_(std::move(target)), jdbg_home_(std::move(jdbg_home)), job_(std::move(job)) {}

  const Job& job() const { return job_; }

  const v1::Target& target() const { return target_; }
  const Path& jdbg_home() const { return jdbg_home_; }

  absl::StatusOr<Command> MakeCommand(const std::vector<std::string>& remote_arguments) const;

  // Runs a one-line sh script with `arguments` as $1 and on, and returns its standard output.
  absl::StatusOr<std::string> RunScript(const std::string& script,
                                        const std::vector<std::string>& arguments,
                                        const Path& input_file = "/dev/null") const;

  // Runs `attempt`. If ssh wants a password or a decision and there is a terminal, opens the shared
  // connection in the foreground and runs it again.
  absl::Status WithLogin(const std::function<absl::Status()>& attempt) const;

  // For when the terminal is in other use.
  void NeverAsk() { may_ask_ = false; }

  // How long a new link may take to reach the agent. A limit only shortens it.
  absl::Duration greeting_timeout() const { return greeting_timeout_; }
  void LimitGreetingTimeout(absl::Duration limit) {
    greeting_timeout_ = std::min(greeting_timeout_, limit);
  }

  // Lets a link take the target's spare one, and leave another; see spare_link.h.
  void UseSpareLinks(bool uses) { uses_spare_links_ = uses; }
  bool uses_spare_links() const { return uses_spare_links_ && target_.has_ssh(); }

  // Whether ssh's settings for this target may depend on the working folder. Those of a jump host
  // or a command are not known.
  bool HasRelativePaths() const;

  // Makes the next command log in afresh.
  void CloseSharedConnection() const;

 private:
  absl::StatusOr<Command> SshCommand(const std::vector<std::string>& options) const;

  v1::Target target_;
  Path jdbg_home_;
  Job job_;
  // Longer than ssh takes to give up and the agent takes to start or replace its server.
  absl::Duration greeting_timeout_ = absl::Seconds(90);
  bool may_ask_ = true;
  bool uses_spare_links_ = false;
};

// What a script printed after `jdbg:KEY=`. That prefix sets it apart from what start-up files
// print.
std::string ScriptAnswer(const std::string& output, const char* key);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_TRANSPORT_H_

#include "client/lib/target/link.h"

#include <sys/mman.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/text.h"
#include "client/lib/target/installer.h"
#include "client/lib/target/link_errors.h"
#include "client/lib/target/spare_link.h"
#include "proto/framing.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

// Reads bytewise, so as to take nothing that follows the marker.
absl::Status SkipToMarker(int socket, const Job& job, absl::Duration timeout) {
  const absl::Time deadline = MonotonicNow() + timeout;
  for (std::string recent; recent != kGreetingMarker;) {
    if (MonotonicNow() > deadline ||
        !WaitReadable({job.cancel_fd(), socket}, deadline - MonotonicNow())) {
      return absl::DeadlineExceededError("no answer");
    }
    RETURN_IF_ERROR(job.CheckCancelled());
    ASSIGN_OR_RETURN(const std::string byte, ReadSome(socket, 1));
    if (byte.empty()) return absl::UnavailableError("closed");
    if (recent.size() == kGreetingMarker.size()) recent.erase(0, 1);
    recent += byte;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::pair<Subprocess, Fd>> Link::StartCarrier(const Transport& transport,
                                                             int errors) {
  const v1::Target& target = transport.target();
  ASSIGN_OR_RETURN(const Path agent, AgentPath(target));
  std::vector<std::string> words = {agent, "stdio", "--home", target.agent_home()};
  if (target.has_ssh() && target.ssh().via().empty())
    words.insert(words.begin(), {"env", absl::StrCat(kLoginShellVariable, "=1")});
  ASSIGN_OR_RETURN(Command command, transport.MakeCommand(words));
  ASSIGN_OR_RETURN(auto sockets, MakeSocketPair());
  command.fds = {sockets.second.get(), sockets.second.get(), errors};
  ASSIGN_OR_RETURN(Subprocess process, Subprocess::Start(command));
  return std::pair(std::move(process), std::move(sockets.first));
}

absl::StatusOr<std::unique_ptr<Link>> Link::Open(const Transport& transport) {
  if (!transport.uses_spare_links()) return OpenAnew(transport);
  std::unique_ptr<Link> link(new Link(std::nullopt, TakeSpareLink(transport).value_or(Fd()), Fd()));
  if (!link->socket_.valid() || !link->AwaitGreeting(transport).ok()) {
    ASSIGN_OR_RETURN(link, OpenAnew(transport));
  }
  LeaveSpareLink(transport);
  return link;
}

absl::StatusOr<std::unique_ptr<Link>> Link::OpenAnew(const Transport& transport) {
  std::unique_ptr<Link> link;
  RETURN_IF_ERROR(transport.WithLogin([&] {
    // A file, because nobody would empty a pipe while the link is up.
    Fd errors(memfd_create("link-errors", MFD_CLOEXEC));
    ASSIGN_OR_RETURN(auto carrier, StartCarrier(transport, errors.get()));
    link.reset(new Link(std::move(carrier.first), std::move(carrier.second), std::move(errors)));
    return link->AwaitGreeting(transport);
  }));
  return link;
}

absl::Status Link::AwaitGreeting(const Transport& transport) {
  const v1::Target& target = transport.target();
  absl::Status status = SkipToMarker(socket_.get(), transport.job(), transport.greeting_timeout());
  if (status.ok()) status = ReadFrame(socket_.get(), greeting_);
  if (status.ok() || absl::IsCancelled(status) || !process_) return status;
  if (const std::optional<ExitStatus> exit = process_->WaitFor(absl::Seconds(5))) {
    return ExplainLinkFailure(target, *exit, Errors());
  }
  const std::string waited =
      absl::IsDeadlineExceeded(status)
          ? " in " + FormatSeconds(absl::ToInt64Seconds(transport.greeting_timeout()))
          : "";
  return absl::UnavailableError(absl::StrCat(
      "the agent on '", target.name(), "' did not answer", waited, " (", DescribeAddress(target),
      ")\nCheck the network. Also check that the login asks no questions, starts no "
      "other shell, and passes bytes on without a terminal."));
}

void Link::Cut() const {
  if (process_) process_->Signal(SIGKILL);
}

std::string Link::Errors() const {
  return ReadFile(absl::StrCat("/proc/self/fd/", errors_.get())).value_or("");
}

}  // namespace jdbg

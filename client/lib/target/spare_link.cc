#include "client/lib/target/spare_link.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/digest.h"
#include "base/unix_socket.h"
#include "client/lib/target/link.h"

namespace jdbg {
namespace {

// Less than a board takes to boot, so that no spare is from before a power cut.
constexpr int kSpareLifeMs = 15'000;
// For the agent to read the taker's last request before it sees the link close.
constexpr absl::Duration kLinger = absl::Milliseconds(100);

// A socket's path must be short, and jdbg's home need not be.
class SparePlace {
 public:
  explicit SparePlace(const Transport& transport)
      : folder_(OpenFile(transport.jdbg_home() / "ssh", O_PATH).value_or(Fd())),
        name_(absl::BytesToHexString(DigestOf(transport.target().SerializeAsString()))) {}

  Path socket() const { return absl::StrCat("/proc/self/fd/", folder_.get(), "/spare-", name_); }
  Path lock() const { return socket() += ".lock"; }

 private:
  const Fd folder_;
  const std::string name_;
};

}  // namespace

absl::StatusOr<Fd> TakeSpareLink(const Transport& transport) {
  return ConnectToSocket(SparePlace(transport).socket());
}

void LeaveSpareLink(const Transport& transport) {
  Environment environment = CurrentEnvironment();
  environment["JDBG_HOME"] = transport.jdbg_home();
  absl::StatusOr<Subprocess> helper = Subprocess::Start(
      {.arguments = {"/proc/self/exe", kSpareLinkCommand, transport.target().name()},
       .environment = environment,
       .folder = "/",
       .fds = {kNullFd, kNullFd, kNullFd},
       .isolation = Isolation::kSession});
  if (helper.ok()) helper->Release();
}

absl::Status KeepSpareLink(const Transport& transport) {
  const SparePlace place(transport);
  ASSIGN_OR_RETURN(Fd lock, LockFile(place.lock(), LOCK_EX | LOCK_NB));
  ASSIGN_OR_RETURN(auto carrier, Link::StartCarrier(transport, kNullFd));
  ASSIGN_OR_RETURN(Fd listener, ListenOnSocket(place.socket()));
  // The thread below may be stuck reading until this process exits, so neither is ever closed.
  const int link = carrier.second.Release();
  std::array<pollfd, 2> watched = {{{listener.get(), POLLIN}, {link, POLLRDHUP}}};
  const bool is_wanted =
      poll(watched.data(), watched.size(), kSpareLifeMs) > 0 && watched[1].revents == 0;
  const int taker = is_wanted ? accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC) : -1;
  unlink(place.socket().c_str());
  listener.Close();
  lock.Close();
  if (taker < 0) return absl::OkStatus();

  std::thread([=] {
    CopyUntilEnd(link, taker);
    shutdown(taker, SHUT_WR);
  }).detach();
  CopyUntilEnd(taker, link);
  absl::SleepFor(kLinger);
  return absl::OkStatus();
}

}  // namespace jdbg

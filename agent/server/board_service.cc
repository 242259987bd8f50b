#include "agent/server/board_service.h"

#include <fcntl.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <csignal>
#include <iostream>

#include "agent/board/journal.h"
#include "agent/board/lease_queue.h"
#include "agent/board/service_setup.h"
#include "agent/faults/kernel_log_access.h"
#include "agent/platform/accounts.h"
#include "agent/server/lease_service.h"
#include "base/signal_queue.h"
#include "base/unix_socket.h"
#include "proto/lease_text.h"

namespace jdbg::agent {
namespace {

constexpr int kMaxRequestBytes = 16 << 10;
constexpr absl::Duration kRetryInterval = absl::Minutes(1);
// The sessions of a service that died end themselves, and a program may take five seconds to die.
constexpr absl::Duration kTimeForSessionsToEnd = absl::Seconds(6);

// Lets only root and the group in. Returns the folder, locked against a second service.
absl::StatusOr<Fd> ClaimSocketFolder(const System& system) {
  const Path path = system.At(kServiceSocket).parent_path();
  RETURN_IF_ERROR(MakeFolders(path, 0700));
  absl::StatusOr<Fd> folder =
      LockFile(path, LOCK_EX | LOCK_NB, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (absl::IsUnavailable(folder.status())) {
    return absl::AlreadyExistsError("the board's service is running already");
  }
  RETURN_IF_ERROR(folder.status());
  const std::optional<Group> group = FindGroup(system, kServiceGroup);
  if ((group && fchown(folder->get(), geteuid(), group->id) != 0) ||
      fchmod(folder->get(), group ? 0710 : 0700) != 0) {
    return ErrnoError("restrict " + path.string());
  }
  return folder;
}

void LogRestored(const v1::Restored& restored) {
  if (!restored.changes().empty()) std::cerr << "undid: " << Describe(restored.changes()) << "\n";
  for (const std::string& problem : restored.problems()) std::cerr << problem << "\n";
}

// gRPC's own listener would remove the socket at its end. But a socket that refuses is how `serve`
// tells a service that is restarting from none. Returns whether the service is to come back.
bool AcceptUntilStopped(const Fd& listener, const KernelLogSocket& kernel_log,
                        const SignalQueue& signals, grpc::Server& server, LeaseQueue& queue) {
  bool is_making_way = false;
  while (!is_making_way || !queue.CloseIfUnused()) {
    const std::optional<int> ready =
        WaitReadable({signals.fd(), listener.get(), kernel_log.fd()},
                     is_making_way ? absl::Milliseconds(200) : kRetryInterval);
    if (ready == signals.fd()) {
      if (signals.Take() != SIGHUP) return false;
      is_making_way = true;
    } else if (ready == kernel_log.fd()) {
      kernel_log.Answer();
    } else if (ready) {
      const int connection = accept4(*ready, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
      if (connection >= 0) grpc::AddInsecureChannelFromFd(&server, connection);
    } else if (!is_making_way) {
      LogRestored(queue.RestoreIfFree());
    }
  }
  return true;
}

}  // namespace

absl::Status RunBoardService(System& system) {
  const SignalQueue signals({SIGTERM, SIGINT, SIGHUP});
  ASSIGN_OR_RETURN(const Fd folder, ClaimSocketFolder(system));
  // Callers that come during the recovery wait in the socket's backlog.
  const bool follows_a_crash = system.Exists(kServiceSocket);
  ASSIGN_OR_RETURN(Fd listener, ListenOnSocket(system.At(kServiceSocket)));
  const KernelLogSocket kernel_log(system);
  if (follows_a_crash && system.Exists(kJournalFile)) system.Pause(kTimeForSessionsToEnd);
  // What a kill left of a new journal, which had not taken effect.
  for (const Path& draft : system.List(Path(kJournalFile).parent_path(), R"(journal\.\w{6})")) {
    unlink(system.At(draft).c_str());
  }
  SettingsTransaction transaction(system);
  LeaseQueue queue(&transaction);
  LogRestored(queue.RestoreIfFree());

  const std::unique_ptr<grpc::Service> service = MakeLeaseService(queue, system);
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.RegisterService(service.get());
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return absl::InternalError("cannot start gRPC");

  const bool comes_back = AcceptUntilStopped(listener, kernel_log, signals, *server, queue);
  listener.Close();
  queue.Close("the board's service was stopped");
  server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(2));
  return comes_back ? absl::OkStatus() : RemoveTree(system.At(kServiceSocket));
}

}  // namespace jdbg::agent

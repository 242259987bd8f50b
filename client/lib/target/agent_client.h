#ifndef JDBG_CLIENT_LIB_TARGET_AGENT_CLIENT_H_
#define JDBG_CLIENT_LIB_TARGET_AGENT_CLIENT_H_

#include <fcntl.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "client/lib/target/reconnector.h"
#include "client/lib/target/transport.h"
#include "jdbg/v1/agent.pb.h"
#include "jdbg/v1/files.pb.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg {

// A streaming call. One thread may write while another reads.
template <typename Request, typename Response>
class Call {
 public:
  // Cancels the call if it has not finished.
  virtual ~Call() = default;

  // These return false once the call is over; Finish then says why.
  virtual bool Write(const Request& request) = 0;
  virtual bool Read(Response& response) = 0;

  // Tells the agent that no more requests come, and waits for the call's end.
  virtual absl::Status Finish() = 0;
  // From now on, the job's cancellation leaves this call alone.
  virtual void IgnoreJobCancellation() = 0;
};

using DeployCall = Call<v1::DeployRequest, v1::DeployResponse>;
using SessionCall = Call<v1::SessionRequest, v1::SessionEvent>;
using BoardFile = v1::IdentifyResponse::File;
// The link to a target's agent, and the only part of the client that knows gRPC. It is thread-safe.
// A lost link is an Unavailable status. Cancelling the transport's job cancels the calls.
class AgentClient {
 public:
  // Upgrades an agent of an earlier protocol first, and fails if that one is still in use.
  static absl::StatusOr<std::unique_ptr<AgentClient>> Connect(const Transport& transport);
  // Takes whichever agent runs. It is only for the calls that never change: listing, resuming and
  // ending sessions, and the lease's status and Restore.
  static absl::StatusOr<std::unique_ptr<AgentClient>> ConnectToAnyVersion(
      const Transport& transport);
  ~AgentClient();

  const Job& job() const { return transport_.job(); }

  const v1::Target& target() const { return transport_.target(); }
  const v1::HelloResponse& hello() const { return greeting_.hello(); }

  // What programs on the board start from.
  const Environment& login_environment() const { return login_environment_; }

  const v1::LoginLimits& login_limits() const { return greeting_.limits(); }
  // Set if that login runs on the board's desktop.
  const std::string& desktop_boot_id() const { return greeting_.desktop_boot_id(); }

  Reconnector& reconnector() { return reconnector_; }
  // Gives the link up for good, which ends every call that waits on it.
  void HangUp();
  // Runs `attempt`, and again each time that the link was lost in it and is back. The calls below
  // do so themselves, but for streams and Fetch.
  absl::Status WithReconnect(const std::function<absl::Status()>& attempt,
                             Reconnector::SessionId session = 0);

  // The request's environment goes on top of the login's.
  absl::StatusOr<v1::DescribeResponse> Describe(v1::DescribeRequest request);

  absl::StatusOr<v1::ListProcessesResponse> ListProcesses(const v1::ListProcessesRequest& request);

  absl::StatusOr<v1::LeaseStatus> LeaseStatus();
  absl::StatusOr<v1::Restored> Restore(const v1::RestoreRequest& request);

  absl::StatusOr<std::unique_ptr<DeployCall>> StartDeploy();
  absl::StatusOr<v1::FindProgramResponse> FindProgram(const v1::FindProgramRequest& request);
  absl::StatusOr<v1::ListDeploysResponse> ListDeploys();
  absl::StatusOr<v1::ListCrashesResponse> ListCrashes(v1::ListCrashesRequest request = {});
  absl::StatusOr<v1::RemoveDeployResponse> RemoveDeploy(const v1::RemoveDeployRequest& request);
  absl::StatusOr<v1::FindLibrariesResponse> FindLibraries(const v1::FindLibrariesRequest& request);
  absl::Status Survey(const v1::SurveyRequest& request,
                      const std::function<absl::Status(const v1::SurveyResponse&)>& consume);
  absl::Status Fetch(const v1::FetchRequest& request,
                     const std::function<absl::Status(const v1::FetchResponse&)>& consume);
  // One for each path.
  absl::StatusOr<std::vector<BoardFile>> Identify(const std::vector<std::string>& board_paths);
  // Hands the file to `consume` part by part. A `limit` of zero means all of it.
  absl::Status Download(const std::string& board_path,
                        const std::function<absl::Status(const v1::ReadResponse&)>& consume,
                        uint64_t limit = 0, uint64_t offset = 0);
  absl::Status DownloadTo(const std::string& board_path, const Path& host_path,
                          int open_flag = O_TRUNC);
  absl::Status Upload(const Path& host_path, const std::string& board_path,
                      const ProgressCallback& on_progress = nullptr);

  absl::StatusOr<std::unique_ptr<SessionCall>> ConnectSession();
  // Sees to it that the call's last request arrives, if it can without waiting for an answer.
  void CloseCall(std::unique_ptr<SessionCall> call);
  absl::StatusOr<v1::ListSessionsResponse> ListSessions();
  // Returns the path of the program. Empty for a session with no pin.
  absl::StatusOr<Path> Repin(const std::string& session_id,
                             const std::optional<v1::BuildPin>& pin = std::nullopt);

 private:
  class Connection;

  AgentClient(Transport transport, std::shared_ptr<Connection> connection);

  std::shared_ptr<Connection> current();

  template <typename Response, typename Stub, typename Method, typename Request>
  absl::StatusOr<Response> Ask(const char* name, Stub Connection::*stub, Method method,
                               const Request& request);

  Transport transport_;
  // Of the first connection.
  const v1::Greeting greeting_;
  const Environment login_environment_;

  Reconnector reconnector_;

  std::mutex mutex_;
  std::shared_ptr<Connection> connection_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_AGENT_CLIENT_H_

#ifndef JDBG_CLIENT_TARGET_AGENT_CLIENT_H_
#define JDBG_CLIENT_TARGET_AGENT_CLIENT_H_

#include <fcntl.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "client/target/transport.h"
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
};

using DeployCall = Call<v1::DeployRequest, v1::DeployResponse>;
using SessionCall = Call<v1::SessionRequest, v1::SessionEvent>;
using ProgressCallback = std::function<void(uint64_t done_bytes, uint64_t total_bytes)>;

// One connection to a target's agent, and the only part of the client that knows gRPC. It is
// thread-safe, and must outlive its calls. A lost link is an Unavailable status, and is final.
class AgentClient {
 public:
  static absl::StatusOr<std::unique_ptr<AgentClient>> Connect(const Transport& transport);
  ~AgentClient();

  const v1::Target& target() const;
  const v1::HelloResponse& hello() const;
  // What programs on the board start from.
  const Environment& login_environment() const;

  // Set if that login runs on the board's desktop.
  const std::string& desktop_boot_id() const;

  // The request's environment goes on top of the login's.
  absl::StatusOr<v1::DescribeResponse> Describe(v1::DescribeRequest request);

  absl::StatusOr<v1::LeaseStatus> LeaseStatus();
  absl::StatusOr<v1::Restored> Restore(const v1::RestoreRequest& request);

  absl::StatusOr<std::unique_ptr<DeployCall>> StartDeploy();
  absl::StatusOr<v1::FindProgramResponse> FindProgram(const std::string& name);
  absl::StatusOr<v1::FindLibrariesResponse> FindLibraries(const v1::FindLibrariesRequest& request);
  absl::Status Survey(const v1::SurveyRequest& request,
                      const std::function<absl::Status(const v1::SurveyResponse&)>& consume);
  absl::Status Fetch(const v1::FetchRequest& request,
                     const std::function<absl::Status(const v1::FetchResponse&)>& consume);
  // Without links. Empty if it does not exist.
  absl::StatusOr<Path> RealPath(const Path& board_path);
  // Hands the file to `consume` part by part. A `limit` of zero means all of it.
  absl::Status Download(const std::string& board_path,
                        const std::function<absl::Status(const v1::ReadResponse&)>& consume,
                        uint64_t limit = 0);
  absl::Status DownloadTo(const std::string& board_path, const Path& host_path,
                          int open_flag = O_TRUNC);
  absl::Status Upload(const Path& host_path, const std::string& board_path,
                      const ProgressCallback& on_progress = nullptr);

  absl::StatusOr<std::unique_ptr<SessionCall>> ConnectSession();
  absl::StatusOr<v1::ListSessionsResponse> ListSessions();

 private:
  class Connection;

  explicit AgentClient(std::unique_ptr<Connection> connection);

  std::unique_ptr<Connection> connection_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_TARGET_AGENT_CLIENT_H_

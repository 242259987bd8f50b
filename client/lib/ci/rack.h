#ifndef JDBG_CLIENT_LIB_CI_RACK_H_
#define JDBG_CLIENT_LIB_CI_RACK_H_

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "client/lib/build/platform.h"
#include "client/lib/ci/alias_path.h"
#include "client/lib/ci/suite_folder.h"
#include "client/lib/deploy/deployer.h"
#include "client/lib/project/board_options.h"
#include "client/lib/reports/sampler.h"

namespace jdbg::ci {

// What each board gets before it runs tests.
struct Provisions {
  BoardOptions settings;
  uint32_t grace_seconds = 0;
  PreparedFiles data;
  PreparedFiles built;
  // Its preflight check is for `built` alone.
  DeployOptions deploy;
  // For the user, if any of the project's files are not sent.
  std::string left_out;
  std::optional<v1::StartSession::Catch> catch_faults;
  Environment variables;
};

// The boards of one suite. Each joins as soon as it is free and has the files, so that two jobs on
// one rack never wait for each other's boards. What goes wrong with one only marks it as lost.
class Rack {
 public:
  Rack(const SuiteFolder& suite, const AliasPath& alias) : suite_(suite), alias_(alias) {}
  // Gives them all back.
  ~Rack();

  // Returns the first that can be reached. It refuses boards that need different builds.
  absl::StatusOr<AgentClient*> Connect(const std::vector<Transport>& transports);

  // Returns once one board is ready, and each other is too, or is lost or held by somebody else.
  absl::Status Prepare(Provisions provisions, int cancel_fd);

  void AddSamples(v1::TestResult& test, absl::Time start) const;
  // Those that are ready and not lost.
  std::vector<AgentClient*> Working() const;

 private:
  struct Board {
    std::string target;
    std::unique_ptr<AgentClient> agent;
    std::atomic<bool> is_queued = false;
    // Until this is set, `hold` belongs to the thread; and until the next is, the rest.
    std::atomic<bool> is_held = false;
    std::atomic<bool> is_ready = false;
    std::unique_ptr<RemoteSession> hold;
    std::unique_ptr<RemoteSession> link;
    std::optional<reports::Sampler> sampler;
    std::jthread thread;
  };

  absl::Status Join(Board& board);
  absl::Status SendFiles(Board& board);
  void WarnIfFaultsGoUnseen(Board& board) const;
  void Lose(const Board& board, const absl::Status& cause) const;
  bool IsLost(const Board& board) const { return suite_.WhyLost(board.target).has_value(); }
  absl::Status NoneLeft() const;

  const SuiteFolder& suite_;
  const AliasPath& alias_;
  std::optional<Provisions> provisions_;
  std::once_flag has_told_left_out_;
  std::atomic<bool> is_closing_ = false;
  std::list<Board> boards_;
};

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_RACK_H_

#ifndef JDBG_CLIENT_LIB_REPORTS_SAMPLER_H_
#define JDBG_CLIENT_LIB_REPORTS_SAMPLER_H_

#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "client/lib/target/agent_client.h"
#include "jdbg/v1/tests.pb.h"

namespace jdbg::reports {

// Reads a board's temperatures and clocks about once a second, on a thread of its own.
class Sampler {
 public:
  explicit Sampler(AgentClient& agent);
  ~Sampler() { stop_.Raise(); }

  // Notes any throttling during the test, and gives a failed one its samples.
  void AddTo(v1::TestResult& test, absl::Time start) const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::pair<absl::Time, v1::BoardSample>> samples_;
  Wakeup stop_;
  std::jthread thread_;
};

}  // namespace jdbg::reports

#endif  // JDBG_CLIENT_LIB_REPORTS_SAMPLER_H_

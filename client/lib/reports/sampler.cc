#include "client/lib/reports/sampler.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/text.h"
#include "client/lib/reports/wording.h"

namespace jdbg::reports {
namespace {

// About as many as a plot has pixels for.
constexpr size_t kMaxSamples = 300;

v1::BoardSample ToSample(const v1::Telemetry& telemetry) {
  v1::BoardSample sample;
  auto& mhz = *sample.mutable_mhz();
  for (const auto& sensor : telemetry.temperatures())
    (*sample.mutable_celsius())[Printable(sensor.name())] = sensor.celsius();
  for (const v1::Telemetry::Processor& cpu : telemetry.cpus()) {
    if (cpu.has_clock_mhz()) mhz["cpu"] = std::max(mhz["cpu"], cpu.clock_mhz());
  }
  for (const v1::Telemetry::Processor& gpu : telemetry.gpus()) {
    if (gpu.has_clock_mhz()) mhz[gpu.name()] = gpu.clock_mhz();
  }
  if (telemetry.has_memory_clock_mhz()) mhz["memory"] = telemetry.memory_clock_mhz();
  *sample.mutable_throttled_by() = telemetry.throttled_by();
  return sample;
}

}  // namespace

Sampler::Sampler(AgentClient& agent)
    : thread_([this, &agent] {
        v1::DescribeRequest request;
        request.set_telemetry(true);
        do {
          const absl::StatusOr<v1::DescribeResponse> board = agent.Describe(request);
          const std::lock_guard lock(mutex_);
          if (board.ok()) samples_.emplace_back(absl::Now(), ToSample(board->telemetry()));
        } while (!WaitReadable({stop_.fd()}, absl::Seconds(1)));
      }) {}

void Sampler::AddTo(v1::TestResult& test, absl::Time start) const {
  std::vector<v1::BoardSample> during;
  std::unique_lock lock(mutex_);
  auto next =
      std::ranges::partition_point(samples_, [&](const auto& one) { return one.first < start; });
  if (next != samples_.begin()) --next;
  for (; next != samples_.end(); ++next) {
    const double seconds = absl::ToDoubleSeconds(next->first - start);
    if (seconds <= test.seconds()) during.emplace_back(next->second).set_seconds(seconds);
  }
  lock.unlock();
  if (const v1::RunRecord& run = test.explanation().run(); run.telemetry().cpus_size() > 0) {
    during.emplace_back(ToSample(run.telemetry())).set_seconds(test.seconds());
  }

  std::set<std::string> causes;
  const size_t stride = during.size() / kMaxSamples + 1;
  for (size_t i = 0; i < during.size(); ++i) {
    causes.insert(during[i].throttled_by().begin(), during[i].throttled_by().end());
    if (IsFailure(test) && i % stride == 0) *test.add_samples() = during[i];
  }
  if (causes.empty()) return;
  test.add_notes("'" + test.target() + "' was throttled for heat (" + absl::StrJoin(causes, ", ") +
                 "), so this ran slower than it can.");
}

}  // namespace jdbg::reports

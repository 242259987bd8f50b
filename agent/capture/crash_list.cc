#include "agent/capture/crash_list.h"

#include <unistd.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "agent/capture/capture_folder.h"
#include "agent/capture/record_store.h"
#include "base/clock.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

constexpr int kFramesListed = 32;

v1::Evidence Summarize(const v1::Evidence& whole) {
  v1::Evidence summary;
  *summary.mutable_run() = whole.run();
  summary.mutable_run()->clear_arguments();
  summary.set_gpu_dump(whole.gpu_dump());
  summary.set_cpu_core(whole.cpu_core());
  summary.set_gpu_faulted(whole.gpu_faulted() || !whole.gpu_errors().empty());
  summary.set_signature(whole.signature());
  summary.set_sequence(whole.sequence());
  if (!whole.refused_launches().empty())
    *summary.add_refused_launches() = whole.refused_launches(0);
  if (!whole.has_cpu_crash()) return summary;
  auto& frames = *(*summary.mutable_cpu_crash() = whole.cpu_crash()).mutable_frames();
  frames.erase(frames.begin() + std::min(frames.size(), kFramesListed), frames.end());
  return summary;
}

// A board with no battery and no network has a wrong clock. That of an earlier boot is unknown.
void CorrectTime(absl::Time client_time, v1::RunRecord& run) {
  constexpr absl::Duration kTolerance = absl::Seconds(10);
  const absl::Time now = absl::Now();
  const absl::Time boot = now - (MonotonicNow() - absl::UnixEpoch());
  absl::Time time;
  if (absl::AbsDuration(client_time - now) > kTolerance &&
      absl::ParseTime(absl::RFC3339_full, run.time(), &time, nullptr) && boot <= time &&
      time <= now)
    run.set_time(Timestamp(time + (client_time - now)));
}

}  // namespace

v1::ListCrashesResponse ListCrashes(const System& system, const Path& agent_home,
                                    const v1::ListCrashesRequest& request) {
  v1::ListCrashesResponse response;
  std::vector<Path> stores;
  for (const CaptureFolder& folder : CaptureFolder::List(system, agent_home, geteuid())) {
    stores.push_back(folder.records());
    if (const absl::StatusOr<v1::Capture> capture = folder.Read(); capture.ok())
      *response.add_captures() = *capture;
  }
  stores.push_back(agent_home / "dumps");
  for (const Path& folder : stores) {
    const RecordStore store(folder);
    std::vector<v1::Evidence> records = store.List();
    std::ranges::reverse(records);
    for (const v1::Evidence& record : records) {
      const std::string& name = record.run().record();
      if (std::ranges::count(request.remove(), name) > 0) {
        store.Remove(name);
      } else if (name == request.record()) {
        *response.add_records() = record;
      } else if (request.record().empty()) {
        *response.add_records() = Summarize(record);
      }
    }
  }
  if (request.client_time() == 0) return response;
  for (v1::Evidence& record : *response.mutable_records())
    CorrectTime(absl::FromUnixSeconds(request.client_time()), *record.mutable_run());
  return response;
}

}  // namespace jdbg::agent

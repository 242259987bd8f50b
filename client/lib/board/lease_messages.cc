#include "client/lib/board/lease_messages.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/lease_text.h"

namespace jdbg {
namespace {

class LeaseMessages {
 public:
  explicit LeaseMessages(const AgentClient& agent)
      : job_(agent.job()), target_("'" + agent.target().name() + "'") {}

  void operator()(const v1::LeaseEvent& event) {
    if (event.has_waiting()) ShowWaiting(event.waiting());
    if (event.has_granted()) ShowGranted(event.granted());
    if (event.has_restored()) ShowRestored(event.restored());
  }

 private:
  // The agent repeats itself, and a log should not.
  void ShowWaiting(const v1::LeaseEvent::Waiting& waiting) {
    const std::string place = absl::StrCat(waiting.holder().name(), " ", waiting.ahead());
    if (!waiting.has_holder() || std::exchange(place_shown_, place) == place) return;
    job_.Tell(absl::StrCat("waiting for ", target_, ": ", Describe(waiting)));
  }

  void ShowGranted(const v1::LeaseEvent::Granted& granted) const {
    for (const std::string& warning : granted.warnings()) job_.Warn(warning);
    if (!granted.changes().empty()) {
      job_.Tell(absl::StrCat("changed on ", target_, ": ", Describe(granted.changes())));
    }
  }

  void ShowRestored(const v1::Restored& restored) const {
    if (!restored.changes().empty()) {
      job_.Tell(absl::StrCat("restored on ", target_, ": ", SettingNames(restored)));
    }
    if (restored.problems().empty()) return;
    job_.Warn(absl::StrCat(absl::StrJoin(restored.problems(), "\n"),
                           "\nThe service keeps trying. `jdbg board status` shows what is left."));
  }

  Job job_;
  std::string target_;
  std::string place_shown_;
};

}  // namespace

LeaseListener ShowLeaseEvents(const AgentClient& agent) { return LeaseMessages(agent); }

std::string SettingNames(const v1::Restored& restored) {
  return absl::StrJoin(restored.changes(), ", ", [](std::string* text, const v1::Change& change) {
    *text += change.setting();
  });
}

}  // namespace jdbg

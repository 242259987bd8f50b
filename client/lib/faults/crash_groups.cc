#include "client/lib/faults/crash_groups.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "base/files.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/host_view.h"
#include "client/lib/faults/refusal.h"

namespace jdbg::faults {
namespace {

using Group = v1::CrashReport::Group;

absl::Time TimeOf(const KnownCrash& crash) {
  absl::Time time = absl::InfinitePast();
  absl::ParseTime(absl::RFC3339_full, crash.record.time(), &time, nullptr);
  return time;
}

Group Classify(const KnownCrash& crash) {
  const v1::Explanation& explanation = crash.explanation;
  const v1::CpuCrash& cpu = explanation.cpu_crash();
  Group group;
  const auto set = [&](const std::string& title, const v1::SourceLocation& location) {
    group.set_title(title);
    if (location.line() != 0) *group.mutable_location() = location;
  };
  if (!explanation.findings().empty()) {
    set(explanation.findings(0).title(), explanation.findings(0).location());
  } else if (const v1::Fault& fault = explanation.fault(); explanation.has_fault()) {
    set("GPU fault: " + FormatTitle(fault),
        fault.has_location() ? fault.location() : fault.launch().location());
  } else if (crash.is_gpu_fault || !explanation.run().gpu_errors().empty()) {
    set("GPU fault", {});
  } else if (!explanation.has_cpu_crash() && !explanation.refused_launches().empty()) {
    set(FormatTitle(explanation.refused_launches(0)),
        explanation.refused_launches(0).launch().location());
  } else {
    // The same crash is told in other words by a client than by the board.
    const std::string& outcome = explanation.run().outcome();
    const bool is_signal = cpu.signal() != 0 && !outcome.ends_with("watchdog");
    set(is_signal ? absl::StrCat("SIG", sigabbrev_np(cpu.signal()))
                  : std::string(absl::StripPrefix(outcome, "was ")),
        cpu.location());
  }
  return group;
}

// A board that drops a service's record adds its count to a later one. Our copy stays.
bool IsCountedIn(const Group& later, const v1::CrashReport::Record& copy) {
  return !copy.is_on_board() && !copy.service().empty() &&
         std::ranges::any_of(later.records(), [&](const v1::CrashReport::Record& record) {
           return record.is_on_board() && record.count() > 1 && record.target() == copy.target() &&
                  record.service() == copy.service();
         });
}

}  // namespace

v1::CrashReport GroupCrashes(std::vector<KnownCrash> crashes) {
  std::ranges::sort(crashes, std::greater(), [](const KnownCrash& crash) {
    return std::pair(TimeOf(crash), crash.sequence);
  });
  // In a crash loop, most records have no dump of their own to tell the place.
  std::map<std::string, const KnownCrash*> dumped;
  for (const KnownCrash& crash : crashes) {
    if (!crash.signature.empty() && crash.explanation.has_fault() && crash.record.has_dump())
      dumped.emplace(crash.signature, &crash);
  }
  v1::CrashReport report;
  std::map<std::string, Group*> groups;
  for (const KnownCrash& crash : crashes) {
    const auto like = crash.record.has_dump() ? dumped.end() : dumped.find(crash.signature);
    const Group kind = Classify(like == dumped.end() ? crash : *like->second);
    // Each checkout and board may have the file in another folder.
    const std::string place = kind.has_location()
                                  ? absl::StrCat(Path(kind.location().file()).filename().string(),
                                                 ":", kind.location().line())
                                  : crash.signature;
    Group*& group = groups[absl::StrCat(kind.title(), "\n", crash.record.program(), "\n", place)];
    if (group == nullptr) {
      *(group = report.add_groups()) = kind;
      group->set_id(crash.record.id());
      group->set_last_time(crash.record.time());
    }
    if (crash.record.has_dump() &&
        std::ranges::none_of(group->records(), &v1::CrashReport::Record::has_dump))
      group->set_id(crash.record.id());
    group->set_first_time(crash.record.time());
    if (!IsCountedIn(*group, crash.record)) group->set_count(group->count() + crash.record.count());
    *group->add_records() = crash.record;
  }
  return report;
}

}  // namespace jdbg::faults

#include "client/lib/board/status_view.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "proto/lease_text.h"

namespace jdbg {
namespace {

using Items = std::vector<std::string>;

constexpr size_t kItemsWidth = 64;

std::string JoinKnown(Items items) {
  std::erase(items, "");
  return absl::StrJoin(items, ", ");
}

std::string Labelled(const char* label, const std::string& value) {
  return value.empty() ? "" : absl::StrCat(label, " ", value);
}

// Puts as many items on a line as fit. With no items there is no row.
void AddRow(const char* label, const Items& items, std::string& text) {
  Items lines;
  for (const std::string& item : items) {
    if (item.empty()) continue;
    if (lines.empty() || lines.back().size() + item.size() + 3 > kItemsWidth) {
      lines.push_back(item);
    } else {
      absl::StrAppend(&lines.back(), "   ", item);
    }
  }
  for (const std::string& line : lines) {
    absl::StrAppendFormat(&text, "  %-12s %s\n", std::exchange(label, ""), line);
  }
}

template <typename Field, typename Describer>
Items Each(const Field& field, const Describer& describe) {
  Items items;
  for (const auto& element : field) items.push_back(describe(element));
  return items;
}

std::string DescribeProcessor(const v1::Telemetry::Processor& processor) {
  if (!processor.has_load_percent() && !processor.has_clock_mhz()) return "";
  std::string text = absl::StrFormat("%-6s", processor.name());
  if (processor.has_load_percent()) absl::StrAppendFormat(&text, "%3d%%", processor.load_percent());
  if (processor.has_clock_mhz()) absl::StrAppendFormat(&text, " %4d MHz", processor.clock_mhz());
  return processor.is_pinned() ? text + " pinned" : text;
}

void AddTelemetry(const v1::Telemetry& now, std::string& text) {
  AddRow("CPU load", Each(now.cpus(), DescribeProcessor), text);
  AddRow("GPU load", Each(now.gpus(), DescribeProcessor), text);
  Items memory = Each(now.memories(), [](const v1::Telemetry::Memory& pool) {
    return absl::StrCat(pool.name(), " ", FormatBytes(pool.used_bytes()), " of ",
                        FormatBytes(pool.total_bytes()));
  });
  if (now.has_memory_clock_mhz()) memory.push_back(absl::StrCat(now.memory_clock_mhz(), " MHz"));
  AddRow("Memory", memory, text);
  AddRow("Temperature",
         Each(now.temperatures(),
              [](const auto& sensor) {
                return absl::StrFormat("%s %.1f C", sensor.name(), sensor.celsius());
              }),
         text);
  AddRow("Power",
         Each(now.power(),
              [](const auto& rail) {
                return absl::StrFormat("%s %.1f W", rail.name(), rail.watts());
              }),
         text);
  AddRow("Power mode", {now.power_mode()}, text);
  if (now.has_display_running())
    AddRow("Display", {now.display_running() ? "running" : "stopped"}, text);
}

void AddLease(const v1::LeaseStatus& lease, std::string& text) {
  if (lease.has_holder()) {
    AddRow("Holder", {Describe(lease.holder())}, text);
    AddRow("",
           {"It keeps the board for " + FormatSeconds(lease.holder().grace_seconds()) +
            " after its jdbg has gone."},
           text);
  } else {
    AddRow("Holder", {"none"}, text);
  }
  AddRow("Waiting",
         Each(lease.waiting(), [](const v1::Holder& waiter) { return Describe(waiter); }), text);
  Items changes = Each(lease.changes(), [](const v1::Change& change) {
    return absl::StrCat(change.setting(), " ", change.state());
  });
  const bool is_stuck = !lease.has_holder() && !changes.empty();
  if (changes.empty()) changes = {"none"};
  AddRow(is_stuck ? "Not restored" : "Changes", changes, text);
  if (!lease.limitation().empty()) {
    AddRow("Settings", {"cannot be changed: " + SplitLines(lease.limitation()).front()}, text);
  }
}

}  // namespace

std::string DescribeIdentity(const v1::Identity& identity) {
  std::string release = Labelled("L4T", identity.l4t());
  if (!identity.jetpack().empty()) {
    release = absl::StrCat("JetPack ", identity.jetpack(), " (", release, ")");
  }
  const std::string& name = identity.module().empty() ? identity.model() : identity.module();
  return JoinKnown(
      {name.empty() ? "a Linux machine" : name, release, Labelled("CUDA", identity.cuda())});
}

std::string DescribeGpus(const google::protobuf::RepeatedPtrField<v1::Gpu>& gpus) {
  if (gpus.empty()) return "none found";
  return JoinKnown(Each(
      gpus, [](const v1::Gpu& gpu) { return absl::StrCat(gpu.name(), " (sm_", gpu.sm(), ")"); }));
}

std::string FormatBoardReport(const v1::BoardReport& report) {
  const v1::Identity& identity = report.identity();
  std::string text = absl::StrCat(report.target(), ": ", DescribeIdentity(identity), "\n");
  if (!identity.module().empty()) AddRow("Model", {identity.model()}, text);
  AddRow("System",
         {JoinKnown({identity.operating_system(), Labelled("Linux", identity.kernel()),
                     report.architecture()})},
         text);
  AddRow("GPU", {DescribeGpus(report.gpus())}, text);
  const char* label = "Debuggers";
  for (const v1::DebuggerSummary& debugger : report.debuggers()) {
    const std::string kind =
        absl::StrCat(debugger.cuda() ? "cuda-gdb " : "gdb ", debugger.version());
    AddRow(std::exchange(label, ""),
           {absl::StrCat(debugger.works() ? kind : "broken", ", ", debugger.path())}, text);
  }
  AddTelemetry(report.telemetry(), text);
  AddLease(report.lease(), text);
  return text;
}

}  // namespace jdbg

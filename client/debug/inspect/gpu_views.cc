#include "client/debug/inspect/gpu_views.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/debug/inspect/decode.h"
#include "client/debug/inspect/live_gpu.h"
#include "client/debug/inspect/scoped_focus.h"
#include "client/debug/inspect/variables.h"
#include "client/lib/arrays/outliers.h"

namespace jdbg::debug {
namespace {

// A thread that has gone into a call has the wanted variables this many frames up, at most.
constexpr int kCallsClimbed = 4;
constexpr size_t kMaxCallersFound = 32;

const std::vector<mi::Value>& RowsOf(const mi::Value& results) {
  return (results.items.empty() ? results : results.items.front())["body"].items;
}

absl::Status NotInKernel() {
  return absl::FailedPreconditionError(
      "No GPU thread has the focus. Stop in a kernel, or pick one with `cuda kernel N`.");
}

// A barrier, a fence and much of the maths are calls of helpers that have no lines.
void FindCallers(mi::Channel& channel, const std::vector<ThreadGroup*>& groups) {
  std::vector<std::string> requests;
  for (const ThreadGroup* group : groups) {
    requests.insert(requests.end(), {FocusRequest(group->first),
                                     absl::StrCat("-stack-list-frames 0 ", kCallsClimbed)});
  }
  const std::vector<mi::Channel::Reply> replies = channel.CallAll(requests);
  for (size_t i = 0; i < groups.size(); ++i) {
    if (!replies[2 * i].status.ok()) continue;
    for (const mi::Value& frame : replies[2 * i + 1].results["stack"].items) {
      if (!groups[i]->called_from) groups[i]->called_from = DecodeLocation(frame);
    }
  }
}

// Leaves the focus on the last of them.
void EvaluateAt(mi::Channel& channel, const std::string& expression, int frame, const Dim3& block,
                const std::vector<ThreadValue*>& threads) {
  std::vector<std::string> requests;
  for (const ThreadValue* thread : threads) {
    requests.insert(requests.end(), {FocusRequest({block, thread->thread}),
                                     absl::StrCat("-stack-select-frame ", frame),
                                     mi::EvaluationRequest(expression)});
  }
  const std::vector<mi::Channel::Reply> replies = channel.CallAll(requests);
  for (size_t i = 0; i < threads.size(); ++i) {
    absl::StatusOr<std::string>& value = threads[i]->value;
    const mi::Channel::Reply& answer = replies[3 * i + 2];
    // After a refusal, the answer would be another thread's or frame's.
    if (!replies[3 * i].status.ok()) {
      value = absl::NotFoundError("it has exited");
    } else if (!replies[3 * i + 1].status.ok()) {
      if (absl::IsUnknown(value.status())) value = replies[3 * i + 1].status;
    } else if (answer.status.ok()) {
      value = CleanValue(answer.results["value"].text);
    } else {
      value = answer.status;
    }
  }
}

std::vector<ThreadValue> ThreadsOfBlock(const Dim3& size) {
  const int count = size.x * size.y * size.z;
  std::vector<ThreadValue> threads(count);
  for (int i = 0; i < count; ++i) {
    threads[i].thread = {i % size.x, i / size.x % size.y, i / size.x / size.y};
  }
  return threads;
}

void MarkOutliers(const Dim3& size, std::vector<ThreadValue>& values) {
  std::vector<arrays::Sample> samples;
  std::vector<ThreadValue*> sampled;
  for (ThreadValue& one : values) {
    if (!one.value.ok() || *one.value == "<optimized out>") continue;
    samples.push_back({(one.thread.z * size.y + one.thread.y) * size.x + one.thread.x, *one.value});
    sampled.push_back(&one);
  }
  const std::vector<bool> marks = arrays::FindOutliers(samples);
  for (size_t i = 0; i < marks.size(); ++i) sampled[i]->is_outlier = marks[i];
}

}  // namespace

absl::StatusOr<std::vector<ThreadGroup>> GroupThreads(mi::Channel& channel) {
  const ScopedFocus focus(channel);
  const std::vector<mi::Channel::Reply> replies =
      channel.CallAll({"-cuda-info-threads", "-cuda-info-kernels"});
  RETURN_IF_ERROR(replies[0].status);
  std::vector<mi::Value> rows = RowsOf(replies[0].results);
  std::map<std::string, std::string> kernels;
  std::vector<std::string> for_others;
  for (const mi::Value& row : RowsOf(replies[1].results)) {
    const std::string& number = row["kernel"].text;
    const std::string& call = row["invocation"].text;
    kernels[number] = call.substr(0, std::min(call.find("(,args"), call.rfind('(')));
    // It lists only the kernel in focus, and refuses the filter `kernel all`.
    if (std::ranges::none_of(rows,
                             [&](const mi::Value& one) { return one["kernel"].text == number; })) {
      for_others.push_back("-cuda-info-threads kernel " + number);
    }
  }
  for (const mi::Channel::Reply& reply : channel.CallAll(for_others)) {
    std::ranges::copy(RowsOf(reply.results), std::back_inserter(rows));
  }
  std::vector<ThreadGroup> groups;
  std::map<std::tuple<std::string, std::string, std::string>, size_t> positions;
  for (const mi::Value& row : rows) {
    const int line = row["line"].AsInt().value_or(0);
    const std::string& address = row["virtual_pc"].text;
    const auto [position, is_new] = positions.try_emplace(
        {row["kernel"].text, row["filename"].text, line == 0 ? address : row["line"].text},
        groups.size());
    // With `set cuda coalescing off`, each thread has a row.
    const std::string from = row.Has("count") ? "from_" : "";
    if (is_new) {
      ThreadGroup& group = groups.emplace_back(
          ThreadGroup{.kernel = kernels[row["kernel"].text],
                      .kernel_number = row["kernel"].AsInt(),
                      .place = {.address = address},
                      .first = {DecodeDim3(row[from + "blockIdx"]).value_or(Dim3()),
                                DecodeDim3(row[from + "threadIdx"]).value_or(Dim3())}});
      if (line != 0) group.place.source = {row["filename"].text, line};
    }
    groups[position->second].count += row["count"].AsInt().value_or(1);
    groups[position->second].has_focus |= row["current"].text == "*";
  }
  std::ranges::stable_sort(groups, std::greater(), &ThreadGroup::count);
  // The focus moves only within its own kernel.
  const auto own = std::ranges::find_if(groups, &ThreadGroup::has_focus);
  std::vector<ThreadGroup*> lineless;
  for (ThreadGroup& group : groups) {
    if (focus.thread() && own != groups.end() && group.kernel == own->kernel &&
        !group.place.source && lineless.size() < kMaxCallersFound) {
      lineless.push_back(&group);
    }
  }
  FindCallers(channel, lineless);
  return groups;
}

absl::StatusOr<Comparison> CompareThreads(mi::Channel& channel, const std::string& expression,
                                          Neighbours neighbours) {
  const ScopedFocus scope(channel);
  const std::optional<GpuThread>& focus = scope.thread();
  if (!focus) return NotInKernel();
  const std::vector<mi::Channel::Reply> replies =
      channel.CallAll({"-cuda-info-kernels", "-cuda-info-lanes"});
  Dim3 size;
  for (const mi::Value& row : RowsOf(replies[0].results)) {
    if (row["current"].text == "*") size = DecodeDim3(row["blockDim"]).value_or(Dim3());
  }
  Comparison comparison{.block = focus->block};
  std::vector<ThreadValue>& values = comparison.values;
  if (neighbours == Neighbours::kBlock) {
    values = ThreadsOfBlock(size);
  } else {
    for (const mi::Value& row : RowsOf(replies[1].results)) {
      if (const auto thread = DecodeDim3(row["threadIdx"])) values.push_back({.thread = *thread});
    }
  }

  for (int up = 0; up <= kCallsClimbed; ++up) {
    std::vector<ThreadValue*> open;
    for (ThreadValue& one : values) {
      if (up == 0 || absl::StartsWith(one.value.status().message(), "No symbol")) {
        open.push_back(&one);
      }
    }
    if (!open.empty()) EvaluateAt(channel, expression, scope.frame() + up, focus->block, open);
  }

  RETURN_IF_ERROR(channel.CheckMaySend());
  const auto is_reference = [](const ThreadValue& one) {
    return one.value.value_or("").starts_with("@0x");
  };
  if (std::ranges::any_of(values, is_reference) && !expression.starts_with("*&(")) {
    scope.Restore();
    return CompareThreads(channel, "*&(" + expression + ")", neighbours);
  }
  std::erase_if(values,
                [](const ThreadValue& one) { return absl::IsNotFound(one.value.status()); });
  if (values.empty()) return NotInKernel();
  if (std::ranges::none_of(values, [](const ThreadValue& one) { return one.value.ok(); })) {
    return values.front().value.status();
  }
  MarkOutliers(size, values);
  return comparison;
}

}  // namespace jdbg::debug

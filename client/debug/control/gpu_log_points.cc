#include "client/debug/control/gpu_log_points.h"

#include "absl/strings/str_cat.h"
#include "client/debug/control/core.h"
#include "client/debug/control/log_message.h"
#include "recorder/variant_format.h"

namespace jdbg::debug {

void GpuLogPoints::Begin(const probes::Variant& variant, std::vector<int> numbers) {
  numbers_ = std::move(numbers);
  ticker_.reset();
  samples_.reset();
  if (variant.row_words == 0) return;
  file_ = variant.prefix + recorder::kTraceName;
  // An earlier run may have had the same variant.
  core_.backend().WriteOnBoard(file_, "").IgnoreError();
  offset_ = 0;
  has_warned_ = false;
  samples_.emplace(variant.row_words);
  ticker_.emplace(core_.loop(), [this] {
    if (core_.run().is_running()) Show();
  });
}

void GpuLogPoints::Show() {
  if (!samples_) return;
  const std::string bytes = core_.backend().ReadOnBoard(file_, offset_).value_or("");
  offset_ += bytes.size();
  samples_->Feed(bytes);
  Print(samples_->Sorted());
  samples_->Clear();
  if (has_warned_ || (samples_->dropped() == 0 && !samples_->has_failed())) return;
  has_warned_ = true;
  core_.output().Warn(
      samples_->has_failed()
          ? "The log points in a kernel print nothing: the driver gave them no memory, or is older "
            "than CUDA 11.\n"
          : absl::StrCat("The log points in kernels are silent from here on, after ", kMaxSamples,
                         " messages. Give them a condition, and run again.\n"));
}

void GpuLogPoints::Print(const std::vector<probes::Sample>& samples) {
  constexpr size_t kMaxLines = 200;
  std::vector<std::optional<LogMessage>> messages;
  for (const int number : numbers_) {
    const BreakpointState state = core_.store().Find(number).value_or(BreakpointState());
    const bool prints = state.is_compiled && state.is_enabled && !state.log_message.empty();
    messages.push_back(prints ? std::optional(LogMessage::Parse(state.log_message)) : std::nullopt);
  }
  std::string text;
  size_t count = 0;
  for (const probes::Sample& sample : samples) {
    if (sample.probe() >= messages.size()) continue;
    const std::optional<LogMessage>& message = messages[sample.probe()];
    if (!message || ++count > kMaxLines) continue;
    std::vector<std::string> values;
    while (values.size() < message->expressions.size())
      values.push_back(sample[values.size()].Text());
    text += message->Format(values);
  }
  if (count > kMaxLines)
    absl::StrAppend(&text, "and ", count - kMaxLines,
                    " more from kernels; `jdbg trace` saves all\n");
  if (!text.empty()) core_.events().Add(Text{Text::Source::kDebugger, text});
}

}  // namespace jdbg::debug

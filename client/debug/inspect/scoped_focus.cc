#include "client/debug/inspect/scoped_focus.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "client/debug/inspect/live_gpu.h"

namespace jdbg::debug {

GpuFocus::GpuFocus(const mi::Channel::Reply& reply) {
  static const LazyRE2 kFocus = {
      R"(kernel (\d+), block \((\d+),(\d+),(\d+)\), thread \((\d+),(\d+),(\d+)\))"};
  int number = 0;
  Dim3 block;
  Dim3 index;
  if (RE2::PartialMatch(reply.printed, *kFocus, &number, &block.x, &block.y, &block.z, &index.x,
                        &index.y, &index.z)) {
    thread = GpuThread{block, index};
    kernel = number;
  }
}

ScopedFocus::ScopedFocus(mi::Channel& channel) : channel_(channel) {
  const std::vector<mi::Channel::Reply> replies =
      channel.CallAll({"-stack-info-frame", GpuFocus::Request()});
  is_known_ = replies[0].status.ok();
  frame_ = replies[0].results["frame"]["level"].AsInt().value_or(0);
  thread_ = GpuFocus(replies[1]).thread;
}

void ScopedFocus::Restore() const {
  if (!is_known_) return;
  if (thread_) channel_.Post(FocusRequest(*thread_));
  channel_.Post(absl::StrCat("-stack-select-frame ", frame_));
}

}  // namespace jdbg::debug

#include "client/debug/focus_keeper.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "client/debug/live_gpu.h"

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

FocusKeeper::FocusKeeper(mi::Channel& channel) : channel_(channel) {
  const std::vector<mi::Channel::Reply> replies =
      channel.CallAll({"-stack-info-frame", GpuFocus::Request()});
  frame_ = replies[0].results["frame"]["level"].AsInt().value_or(0);
  thread_ = GpuFocus(replies[1]).thread;
}

FocusKeeper::~FocusKeeper() {
  std::vector<std::string> requests = {absl::StrCat("-stack-select-frame ", frame_)};
  if (thread_) requests.insert(requests.begin(), FocusRequest(*thread_));
  channel_.CallAll(requests);
}

}  // namespace jdbg::debug

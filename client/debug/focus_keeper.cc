#include "client/debug/focus_keeper.h"

#include "absl/strings/str_cat.h"
#include "client/debug/decode.h"
#include "client/debug/live_gpu.h"

namespace jdbg::debug {

FocusKeeper::FocusKeeper(mi::Channel& channel) : channel_(channel) {
  const std::vector<mi::Channel::Reply> replies =
      channel.CallAll({"-stack-info-frame", "-cuda-focus-query block thread"});
  frame_ = replies[0].results["frame"]["level"].AsInt().value_or(0);
  thread_ = DecodeGpuThread(replies[1].results["CudaFocus"]);
}

FocusKeeper::~FocusKeeper() {
  std::vector<std::string> requests = {absl::StrCat("-stack-select-frame ", frame_)};
  if (thread_) requests.insert(requests.begin(), FocusRequest(*thread_));
  channel_.CallAll(requests);
}

}  // namespace jdbg::debug

#include "client/lib/faults/refusal.h"

#include <re2/re2.h>

#include <map>

#include "absl/strings/str_cat.h"

namespace jdbg::faults {
namespace {

// The same on every GPU that CUDA 10 and later support.
constexpr uint64_t kMaxBlockThreads = 1024;
constexpr uint32_t kMaxBlockDepth = 64;
constexpr uint32_t kMaxGridWidth = INT32_MAX;
constexpr uint32_t kMaxGridHeight = 65535;
constexpr uint32_t kDefaultSharedBytes = 48 << 10;

constexpr uint32_t kInvalidValue = 1;

std::string FindBadSize(const v1::HostLaunch& launch) {
  const v1::Dim3& grid = launch.grid_size();
  const v1::Dim3& block = launch.block_size();
  const uint64_t threads = uint64_t{block.x()} * block.y() * block.z();
  if (grid.x() == 0 || grid.y() == 0 || grid.z() == 0)
    return "The grid has no blocks. Skip the launch when there is no work, and round its size up.";
  if (threads == 0) return "A block has no threads.";
  if (threads > kMaxBlockThreads)
    return absl::StrCat("A block has ", threads, " threads, and the limit is 1024.");
  if (block.z() > kMaxBlockDepth) return "A block's z is over its limit of 64.";
  if (grid.x() > kMaxGridWidth) return "The grid's x is over its limit. Is it a negative number?";
  if (std::max(grid.y(), grid.z()) > kMaxGridHeight)
    return "The grid's y or z is over its limit of 65535.";
  if (launch.shared_bytes() > kDefaultSharedBytes) {
    return absl::StrCat(
        "It asks for ", launch.shared_bytes(),
        " bytes of shared memory. A kernel gets 49152, unless cudaFuncSetAttribute "
        "raises its cudaFuncAttributeMaxDynamicSharedMemorySize to what the GPU has.");
  }
  return "";
}

}  // namespace

bool FallsBack(const v1::RefusedLaunch& refusal) {
  // The runtime keeps the error to itself, so the recorder cannot see the program ask for it.
  static const LazyRE2 kUsesResult = {
      R"((?:\b(?:if|while|for|switch|return)\b[^;{]*|=[\s:]*))"
      R"(\b(?:cuda(?:Get|PeekAt)LastError|cu(?:da)?Launch\w*)\s*\()"};
  const v1::SourceExcerpt& source = refusal.launch().source();
  std::string text;
  for (int i = 0; i < source.lines_size(); ++i) {
    if (source.first_line() + i >= refusal.launch().location().line()) text += source.lines(i);
  }
  return refusal.next_has_same_arguments() && RE2::PartialMatch(text, *kUsesResult);
}

std::string ExplainRefusal(const v1::RefusedLaunch& refusal) {
  if (refusal.error() == kInvalidValue && !refusal.launch().is_graph()) {
    if (std::string cause = FindBadSize(refusal.launch()); !cause.empty()) return cause;
  }
  const std::map<uint32_t, const char*> known = {
      {kInvalidValue,
       "A value is not valid: the block may be larger than the kernel's __launch_bounds__, or its "
       "static and dynamic shared memory together too large."},
      {2, "The GPU has too little memory left for the threads' stacks."},
      {201, "The thread has no CUDA context."},
      {209, "The kernel was not built for this GPU. Add the GPU's architecture to nvcc's flags."},
      {222, "The kernel's PTX is newer than the driver. Build it for the GPU's own architecture."},
      {400, "The stream, kernel or graph is not valid. It may be destroyed, or another device's."},
      {701,
       "The block needs more registers than the GPU has. Use fewer threads in a block, or "
       "__launch_bounds__. A build with -G needs more than an optimised one."},
      {720, "A cooperative launch has more blocks than can run at once."},
      {900, "This is not allowed while a stream is being captured."},
      {901, "An earlier error has ended the stream's capture."},
      {906, "It is in the default stream, while another stream is being captured."}};
  const auto found = known.find(refusal.error());
  return found != known.end()
             ? found->second
             : absl::StrCat("The driver returned CUresult ", refusal.error(), ". See cuda.h.");
}

}  // namespace jdbg::faults

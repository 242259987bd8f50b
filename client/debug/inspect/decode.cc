#include "client/debug/inspect/decode.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "client/lib/faults/fault_explainer.h"

namespace jdbg::debug {
namespace {

Stop::Reason DecodeReason(const std::string& reason) {
  if (reason == "breakpoint-hit") return Stop::Reason::kBreakpoint;
  if (reason == "end-stepping-range" || reason == "function-finished" ||
      reason == "location-reached") {
    return Stop::Reason::kStep;
  }
  if (reason == "signal-received") return Stop::Reason::kSignal;
  return absl::StartsWith(reason, "exited") ? Stop::Reason::kExited : Stop::Reason::kOther;
}

}  // namespace

std::optional<Dim3> DecodeDim3(const mi::Value& value) {
  static const LazyRE2 kIndex = {R"(\((\d+),(\d+),(\d+)\))"};
  Dim3 index;
  if (!RE2::FullMatch(value.text, *kIndex, &index.x, &index.y, &index.z)) return std::nullopt;
  return index;
}

Dim3 DecodeDim3(const v1::Dim3& index) {
  return {static_cast<int>(index.x()), static_cast<int>(index.y()), static_cast<int>(index.z())};
}

std::optional<SourceLocation> DecodeLocation(const mi::Value& value) {
  const std::string& file = value[value.Has("fullname") ? "fullname" : "file"].text;
  const std::optional<int> line = value["line"].AsInt();
  if (file.empty() || !line) return std::nullopt;
  return SourceLocation{file, *line};
}

Frame DecodeFrame(const mi::Value& frame) {
  return {.function = frame["func"].text,
          .address = frame["addr"].text,
          .source = DecodeLocation(frame)};
}

std::vector<Frame> DecodeStack(const mi::Value& results) {
  std::vector<Frame> frames;
  for (const mi::Value& frame : results["stack"].items) frames.push_back(DecodeFrame(frame));
  return frames;
}

std::optional<GpuThread> DecodeGpuThread(const mi::Value& focus) {
  const std::optional<Dim3> block = DecodeDim3(focus["blockIdx"]);
  const std::optional<Dim3> thread = DecodeDim3(focus["threadIdx"]);
  if (block && thread) return GpuThread{*block, *thread};
  return std::nullopt;
}

bool IsUsersFrame(const Frame& frame) {
  return frame.source && !faults::IsLibraryFile(frame.source->file) &&
         !frame.source->file.ends_with(".stub.c");
}

Stop DecodeStop(const mi::Value& results) {
  Stop stop{.reason = DecodeReason(results["reason"].text),
            .gpu_thread = DecodeGpuThread(results["CudaFocus"]),
            .breakpoint = results["bkptno"].AsInt().value_or(0),
            .signal = results["signal-name"].text};
  if (results.Has("frame")) stop.frame = DecodeFrame(results["frame"]);
  // nvcc gives the parameters there names of its own.
  stop.is_in_launch_stub = std::ranges::any_of(
      results["frame"]["args"].items,
      [](const mi::Value& argument) { return absl::StartsWith(argument["name"].text, "__cuda_"); });
  if (stop.signal == "CUDA API ERROR") stop.reason = Stop::Reason::kApiError;
  static const LazyRE2 kOctal = {"([0-7]+)"};
  RE2::FullMatch(results["exit-code"].text, *kOctal, RE2::Octal(&stop.exit_code));
  return stop;
}

}  // namespace jdbg::debug

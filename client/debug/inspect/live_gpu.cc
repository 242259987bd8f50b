#include "client/debug/inspect/live_gpu.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/inspect/decode.h"
#include "client/lib/sass/recompute.h"

namespace jdbg::debug {
namespace {

using faults::AddressFacts;
using faults::Lane;
using faults::Space;
using faults::Warp;

constexpr uint64_t kLargestOffset = 1 << 28;
constexpr absl::string_view kException = "CUDA_EXCEPTION_";

faults::Index3 ToIndex(const Dim3& index) {
  return {static_cast<uint32_t>(index.x), static_cast<uint32_t>(index.y),
          static_cast<uint32_t>(index.z)};
}

Dim3 FromIndex(const faults::Index3& index) {
  return {static_cast<int>(index.x), static_cast<int>(index.y), static_cast<int>(index.z)};
}

faults::Index3 DecodeIndex(const mi::Value& value) {
  return ToIndex(DecodeDim3(value).value_or(Dim3()));
}

// In whichever radix the user has set.
template <typename Number>
bool DecodeNumber(const mi::Channel::Reply& reply, Number* number) {
  return RE2::FullMatch(reply.results["value"].text, "(.+)", RE2::CRadix(number));
}

}  // namespace

bool IsGpuFault(const Stop& stop) {
  return stop.reason == Stop::Reason::kSignal && stop.gpu_thread &&
         (stop.signal == "SIGTRAP" || absl::StartsWith(stop.signal, kException));
}

std::string FocusRequest(const GpuThread& thread, std::optional<int> kernel) {
  const auto format = [](const Dim3& index) {
    return absl::StrFormat("%d,%d,%d", index.x, index.y, index.z);
  };
  return absl::StrCat("-cuda-focus-switch", kernel ? absl::StrCat(" kernel ", *kernel) : "",
                      " block ", format(thread.block), " thread ", format(thread.thread));
}

absl::StatusOr<Warp> LiveGpu::FaultedWarp(const Stop& stop) {
  const GpuThread focus = stop.gpu_thread.value_or(GpuThread());
  const std::vector<mi::Channel::Reply> replies =
      channel_.CallAll({FocusRequest(focus), "-cuda-info-lanes", "-cuda-info-kernels",
                        mi::EvaluationRequest("(unsigned long long)$errorpc")});
  RETURN_IF_ERROR(replies[1].status);
  Warp warp{
      .launch = &launch_, .block = ToIndex(focus.block), .is_trapped = stop.signal == "SIGTRAP"};
  if (!absl::SimpleAtoi(absl::StripPrefix(stop.signal, kException), &warp.exception))
    warp.exception = 0;
  if (uint64_t pc = 0; DecodeNumber(replies[3], &pc) && pc != 0) warp.error_pc = pc;
  for (const mi::Value& row : replies[2].results["InfoCudaKernelsTable"]["body"].items) {
    if (row["current"].text != "*") continue;
    *launch_.mutable_grid_size() = DecodeIndex(row["gridDim"]).ToProto();
    *launch_.mutable_block_size() = DecodeIndex(row["blockDim"]).ToProto();
  }
  for (const mi::Value& row : replies[1].results["InfoCudaLanesTable"]["body"].items) {
    Lane lane{.number = static_cast<uint32_t>(row["lane"].AsInt().value_or(0)),
              .thread = DecodeIndex(row["threadIdx"]),
              .is_active = row["state"].text == "active"};
    if (absl::SimpleHexAtoi(row["physical_pc"].text, &lane.pc)) warp.lanes.push_back(lane);
  }
  // Up to cuda-gdb 12.2, that is an offset in the function.
  if (!warp.lanes.empty() && warp.lanes.front().pc < kLargestOffset) {
    const std::vector<mi::Channel::Reply> frames =
        AskEach(warp, warp.lanes, [](size_t) { return "-stack-info-frame"; });
    for (size_t i = 0; i < frames.size(); ++i) {
      if (!absl::SimpleHexAtoi(frames[i].results["frame"]["addr"].text, &warp.lanes[i].pc))
        warp.lanes[i].is_active = false;
    }
  }
  if (std::ranges::any_of(warp.lanes, &Lane::is_active)) return warp;
  return absl::FailedPreconditionError("cuda-gdb lists no active thread in the warp.");
}

// cuda-gdb keeps each module in a file, with its run-time addresses.
Cubin* LiveGpu::CubinAt(uint64_t pc) {
  for (const auto& [file, cubin] : cubins_) {
    if (cubin != nullptr && cubin->FunctionAt(pc) != nullptr) return cubin.get();
  }
  static const LazyRE2 kFile = {R"( in section \.text\.\S+ of (/.*))"};
  std::string file;
  if (!RE2::PartialMatch(channel_.Capture("info symbol " + Hex(pc)).value_or(""), *kFile, &file) ||
      cubins_.contains(file)) {
    return nullptr;
  }
  std::string bytes;
  const absl::Status downloaded = read_file_(file, [&](absl::string_view part) {
    absl::StrAppend(&bytes, part);
    return absl::OkStatus();
  });
  if (downloaded.ok()) AttachToLog(file, bytes);
  cubins_[file] = downloaded.ok()
                      ? Cubin::Parse(std::move(bytes), Cubin::Origin::kLoaded).value_or(nullptr)
                      : nullptr;
  return CubinAt(pc);
}

std::vector<mi::Channel::Reply> LiveGpu::AskEach(
    const Warp& warp, const std::vector<Lane>& lanes,
    const std::function<std::string(size_t)>& request) {
  std::vector<std::string> requests;
  for (size_t i = 0; i < lanes.size(); ++i) {
    requests.push_back(FocusRequest({FromIndex(warp.block), FromIndex(lanes[i].thread)}));
    requests.push_back(request(i));
  }
  std::vector<mi::Channel::Reply> all = channel_.CallAll(requests);
  std::vector<mi::Channel::Reply> replies;
  // After a refused switch, the answer would be another lane's.
  for (size_t i = 0; i < all.size(); i += 2)
    replies.push_back(std::move(all[all[i].status.ok() ? i + 1 : i]));
  return replies;
}

std::vector<uint64_t> LiveGpu::ReturnAddresses(const Warp& warp, const Lane& lane) {
  const std::vector<mi::Channel::Reply> replies =
      AskEach(warp, {lane}, [](size_t) { return "-stack-list-frames 0 255"; });
  std::vector<uint64_t> addresses;
  uint64_t previous = lane.pc;
  std::string previous_function;
  for (const mi::Value& frame : replies.front().results["stack"].items) {
    // An inlined call has the address of the frame before it. So does recursion, but not its name.
    uint64_t address = 0;
    const bool recurses =
        std::exchange(previous_function, frame["func"].text) == frame["func"].text;
    if (absl::SimpleHexAtoi(frame["addr"].text, &address) &&
        (std::exchange(previous, address) != address || recurses)) {
      addresses.push_back(address);
    }
  }
  return addresses;
}

std::vector<uint32_t> LiveGpu::ReadRegister(const Warp& warp, const std::vector<Lane>& lanes,
                                            const std::string& name) {
  std::vector<uint32_t> values;
  for (const mi::Channel::Reply& reply : AskEach(
           warp, lanes, [&](size_t) { return mi::EvaluationRequest("(unsigned int)$" + name); })) {
    if (!DecodeNumber(reply, &values.emplace_back())) return {};
  }
  return values;
}

std::optional<uint32_t> LiveGpu::ReadArgument(const Warp& warp, uint32_t offset) {
  const Lane lane = ActiveLanes(warp).front();
  const Cubin* const cubin = CubinAt(warp.error_pc.value_or(0));
  if (cubin == nullptr) return std::nullopt;
  const std::string request = mi::EvaluationRequest(
      "*(@parameter unsigned int*)" + Hex(sass::ArgumentsOffset(cubin->sm()) + offset));
  uint32_t value = 0;
  if (!DecodeNumber(AskEach(warp, {lane}, [&](size_t) { return request; }).front(), &value))
    return std::nullopt;
  return value;
}

std::vector<AddressFacts> LiveGpu::ClassifyAddresses(const Warp& warp,
                                                     const std::vector<Lane>& lanes, Space space,
                                                     const std::vector<uint64_t>& addresses) {
  const std::map<Space, const char*> qualifiers = {{Space::kGlobal, "global"},
                                                   {Space::kShared, "shared"},
                                                   {Space::kLocal, "local"},
                                                   {Space::kGeneric, "generic"}};
  const auto read = [&](size_t i) {
    return mi::EvaluationRequest(
        absl::StrCat("*(@", qualifiers.at(space), " char*)", Hex(addresses[i])));
  };
  std::vector<AddressFacts> all;
  for (const mi::Channel::Reply& reply : AskEach(warp, lanes, read)) {
    AddressFacts& facts =
        all.emplace_back(AddressFacts{.space = space == Space::kGeneric ? Space::kGlobal : space});
    const absl::string_view refusal = reply.status.message();
    if (reply.status.ok()) {
      facts.verdict = AddressFacts::Verdict::kValid;
    } else if (absl::StrContains(refusal, "INVALID_MEMORY_ACCESS") ||
               absl::StrContains(refusal, "Cannot access memory")) {
      facts.verdict = AddressFacts::Verdict::kInvalid;
      facts.whereabouts = "the thread has no memory there";
    }
  }
  return all;
}

}  // namespace jdbg::debug

#include "recorder/reader.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_split.h"
#include "base/text.h"

namespace jdbg::recorder {
namespace {

using Halves = std::pair<absl::string_view, absl::string_view>;

Halves SplitAtSpace(absl::string_view text) {
  return absl::StrSplit(text, absl::MaxSplits(' ', 1));
}

template <size_t kSize>
std::vector<const LaunchEntry*> ListRing(const std::array<LaunchEntry, kSize>& ring) {
  std::vector<const LaunchEntry*> entries;
  for (const LaunchEntry& entry : ring) {
    if (entry.number != 0 && (entry.result == 0 || IsKernelFault(entry.result)))
      entries.push_back(&entry);
  }
  std::ranges::sort(entries, {}, &LaunchEntry::number);
  return entries;
}

v1::Dim3 ToDim3(const std::array<uint32_t, 3>& size) {
  v1::Dim3 dim;
  dim.set_x(size[0]);
  dim.set_y(size[1]);
  dim.set_z(size[2]);
  return dim;
}

}  // namespace

absl::StatusOr<Reader> Reader::Parse(absl::string_view bytes) {
  auto file = std::make_shared<RecordingFile>();
  if (std::ranges::count(kRecordingSizes, bytes.size()) != 0)
    std::memcpy(file.get(), bytes.data(), bytes.size());
  if (file->header.magic != kRecordingMagic)
    return absl::DataLossError("the recording of the launches is damaged");
  file->text.back() = '\0';
  file->text.front() = '\0';
  file->kernels.front() = {};
  file->header.refusal_count = std::min(file->header.refusal_count, kMaxRefusals);
  for (KernelEntry& kernel : file->kernels)
    kernel.parameter_count = std::min(kernel.parameter_count, kMaxParameters);
  Reader reader;
  reader.file_ = std::move(file);
  return reader;
}

std::vector<const LaunchEntry*> Reader::Launches() const { return ListRing(file_->launches); }
std::vector<const LaunchEntry*> Reader::Nodes() const { return ListRing(file_->nodes); }

std::vector<RefusalEntry> Reader::Refusals() const {
  std::vector<RefusalEntry> all(file_->refusals.begin(),
                                file_->refusals.begin() + file_->header.refusal_count);
  for (uint32_t kernel = 0; kernel < kMaxKernels; ++kernel) {
    const ShortRefusal& refusal = file_->short_refusals[kernel];
    if (refusal.result == 0) continue;
    all.push_back({{.number = 1,
                    .kernel = kernel,
                    .result = refusal.result,
                    .stack = refusal.stack,
                    .grid = refusal.grid,
                    .block = refusal.block,
                    .shared_bytes = refusal.shared_bytes}});
  }
  return all;
}

std::vector<v1::AddressRange> Reader::LiveMemory() const {
  std::vector<v1::AddressRange> ranges;
  for (const AllocationEntry& entry : file_->allocations) {
    if (entry.freed_after != kNotFreed || entry.made_after >= file_->header.launch_count) continue;
    // A Jetson's GPU has it at another address.
    if (entry.kind == MemoryKind::kRegistered) continue;
    ranges.emplace_back().set_start(entry.address);
    ranges.back().set_end(entry.address + entry.bytes);
  }
  return ranges;
}

const AllocationEntry* Reader::FindAllocation(uint64_t address, uint64_t launch,
                                              uint64_t slack) const {
  const AllocationEntry* found = nullptr;
  for (const AllocationEntry& entry : file_->allocations) {
    if (entry.kind == MemoryKind::kNone || entry.made_after >= launch || address < entry.address ||
        address - entry.address >= entry.bytes + slack)
      continue;
    if (found == nullptr || entry.order > found->order) found = &entry;
  }
  return found;
}

const KernelEntry& Reader::KernelOf(const LaunchEntry& launch) const {
  return file_->kernels[launch.kernel < kMaxKernels ? launch.kernel : 0];
}

std::string Reader::NameOf(const LaunchEntry& launch) const { return Text(KernelOf(launch).name); }

absl::string_view Reader::ArgumentsOf(const LaunchEntry& launch) {
  return {launch.arguments.data(), std::min(launch.argument_bytes, kMaxArgumentBytes)};
}

std::string Reader::Text(uint32_t index) const {
  constexpr size_t kMaxBytes = 16 << 10;
  if (index >= kMaxTextBytes) return "";
  return Printable({&file_->text[index], strnlen(&file_->text[index], kMaxBytes)});
}

std::vector<v1::Frame> Reader::Chain(uint32_t index, bool is_python) const {
  std::vector<v1::Frame> frames;
  for (; index != 0 && index < kMaxFrames && frames.size() < kMaxDepth;
       index = file_->frames[index].caller) {
    const FrameEntry& entry = file_->frames[index];
    const std::string text = Text(entry.text);
    v1::Frame& frame = frames.emplace_back();
    if (is_python) {
      frame = MakePythonFrame(text, entry.place);
    } else {
      frame.set_build_id(std::string(SplitAtSpace(text).first));
      frame.set_module(std::string(SplitAtSpace(text).second));
      frame.set_offset(Hex(entry.place));
    }
  }
  return frames;
}

std::vector<v1::Frame> Reader::Frames(StackId stack) const {
  return MergePythonFrames(Chain(stack.native, false), Chain(stack.python, true));
}

v1::HostLaunch Reader::Describe(const LaunchEntry& launch) const {
  static const LazyRE2 kCuda = {R"(/libcuda(?:rt)?[.-][^/]*$)"};
  v1::HostLaunch described;
  described.set_number(static_cast<double>(launch.number));
  described.set_count(1);
  for (const v1::Frame& frame : Frames(launch.stack)) *described.add_frames() = frame;
  const auto maker = std::ranges::find_if(described.frames(), [](const v1::Frame& frame) {
    return !frame.module().empty() && !RE2::PartialMatch(frame.module(), *kCuda);
  });
  if (maker != described.frames().end() && IsThirdParty(maker->module()))
    described.set_library(Path(maker->module()).filename());
  described.set_is_graph(launch.kernel == kWholeGraph);
  if (described.is_graph()) return described;
  described.set_kernel(NameOf(launch));
  *described.mutable_grid_size() = ToDim3(launch.grid);
  *described.mutable_block_size() = ToDim3(launch.block);
  described.set_shared_bytes(launch.shared_bytes);
  return described;
}

v1::Frame MakePythonFrame(absl::string_view text, uint32_t line) {
  v1::Frame frame;
  frame.set_is_python(true);
  frame.set_function(Printable(SplitAtSpace(text).first));
  frame.mutable_location()->set_file(Printable(SplitAtSpace(text).second));
  frame.mutable_location()->set_line(line);
  return frame;
}

bool IsInterpreter(const v1::Frame& frame) {
  static const LazyRE2 kInterpreter = {R"(/(?:lib)?python[\d.]*m?(?:\.so[\d.]*)?$)"};
  return RE2::PartialMatch(frame.module(), *kInterpreter);
}

std::vector<v1::Frame> MergePythonFrames(std::vector<v1::Frame> native,
                                         const std::vector<v1::Frame>& python) {
  if (python.empty()) return native;
  native.erase(std::ranges::find_if(native, IsInterpreter), native.end());
  native.insert(native.end(), python.begin(), python.end());
  return native;
}

bool IsThirdParty(absl::string_view path) {
  static const LazyRE2 kInstalled = {
      R"(^(?:/usr)?/lib(?:64)?/|^<frozen |/lib/python\d|/(?:site|dist)-packages/)"};
  return IsKnownLibrary(path) ||
         RE2::PartialMatch(re2::StringPiece(path.data(), path.size()), *kInstalled);
}

bool IsKnownLibrary(absl::string_view path) {
  static const LazyRE2 kKnown = {
      R"(^/opt/nvidia/|^/usr/local/cuda|/\.triton/|/torchinductor_|/__triton_launcher|)"
      R"(-packages/(?:torch|cupy|triton|numba|nvidia|cuda|jax|pycuda)[^/]*/|)"
      R"(/lib(?:cublas|cudnn|cufft|curand|cusolver|cusparse|npp|nccl|nvinfer|nvjpeg|nvvpi|torch|)"
      R"(c10|opencv_|onnxruntime|tensorflow|ffi)[^/]*$)"};
  return RE2::PartialMatch(re2::StringPiece(path.data(), path.size()), *kKnown);
}

}  // namespace jdbg::recorder

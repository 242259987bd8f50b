#include "recorder/preload/recording.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "recorder/preload/capture.h"
#include "recorder/preload/host_process.h"
#include "recorder/preload/notify.h"

namespace jdbg::recorder {
namespace {

constinit pthread_once_t recording_once = PTHREAD_ONCE_INIT;
constinit Recording* own_recording = nullptr;
// The refusal of this thread's last launch, if it was refused.
constinit thread_local RefusalEntry* last_refusal = nullptr;

RecordingFile* MapNewFile() {
  // Going past this limit would be a signal.
  if (rlimit limit{};
      getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof(RecordingFile))
    return nullptr;
  ShortPath path;
  int file = -1;
  for (int count = 0; file < 0; ++count) {
    std::array<char, 48> name;
    std::snprintf(name.data(), name.size(), "%s%d.%d", kRecordingPrefix, getpid(), count);
    path = PathOfRecording(name.data());
    file = open(path.data(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 && errno != EEXIST) return nullptr;
  }
  // The mapping keeps the lock.
  flock(file, LOCK_SH);
  // Writing to a mapped hole in a full disk would be one too.
  void* const memory =
      posix_fallocate(file, 0, sizeof(RecordingFile)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(RecordingFile), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (memory != MAP_FAILED) return static_cast<RecordingFile*>(memory);
  unlink(path.data());
  return nullptr;
}

// They come as one pointer for each parameter, or as one buffer in a list of keys and values.
uint32_t CopyArguments(const KernelCall& call, const KernelEntry& kernel, LaunchEntry& entry) {
  constexpr uintptr_t kBufferKey = 1, kSizeKey = 2;
  uint32_t end = 0;
  const auto copy = [&](const void* from, uint32_t offset, size_t size) {
    if (from == nullptr || offset < end || offset >= kMaxArgumentBytes) return false;
    std::memset(&entry.arguments[end], 0, offset - end);
    end = offset + std::min<size_t>(size, kMaxArgumentBytes - offset);
    std::memcpy(&entry.arguments[offset], from, end - offset);
    return true;
  };
  for (uint32_t i = 0; call.parameters != nullptr && i < kernel.parameter_count; ++i) {
    if (!copy(call.parameters[i], kernel.parameters[i].offset, kernel.parameters[i].size)) break;
  }
  const void* buffer = nullptr;
  const size_t* size = nullptr;
  for (void** item = call.extra; item != nullptr && *item != nullptr; item += 2) {
    const auto key = reinterpret_cast<uintptr_t>(*item);
    if (key != kBufferKey && key != kSizeKey) break;
    if (key == kBufferKey) buffer = item[1];
    if (key == kSizeKey) size = static_cast<const size_t*>(item[1]);
  }
  if (size != nullptr) copy(buffer, 0, *size);
  return end;
}

// A reader takes an entry with a number for whole.
void SetNumber(LaunchEntry& entry, uint64_t number) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  entry.number = number;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace

Recording* Recording::Create() {
  auto* const recording = static_cast<Recording*>(MapMemory(sizeof(Recording)));
  if (recording == nullptr || (recording->file_ = MapNewFile()) == nullptr) return nullptr;
  recording->file_->header.magic = kRecordingMagic;
  return recording;
}

Recording* Recording::Get() {
  pthread_once(&recording_once, [] {
    own_recording = Create();
    RunAfterFork([] {
      recording_once = PTHREAD_ONCE_INIT;
      last_refusal = nullptr;
    });
  });
  return own_recording != nullptr && own_recording->file_->header.fault == 0 ? own_recording
                                                                             : nullptr;
}

uint32_t Recording::FindKernel(Handle function) {
  KnownKernel* known = nullptr;
  {
    const Lock lock(mutex_);
    known = catalog_.FindOrAdd(function);
    if (known == nullptr) return 0;
    if (known->is_recorded) return known->index;
  }
  KernelFacts facts = DescribeKernel(*known);
  const Lock lock(mutex_);
  known->is_recorded = true;
  facts.entry.name = facts.name == nullptr ? 0 : stacks_.AddText(*file_, facts.name);
  // A program may load one kernel again and again.
  for (known->index = kernel_count_; known->index != 0; --known->index) {
    const KernelEntry& other = file_->kernels[known->index];
    if (other.name == facts.entry.name &&
        std::memcmp(&other.parameters, &facts.entry.parameters, sizeof other.parameters) == 0)
      return known->index;
  }
  if (facts.entry.name == 0 || kernel_count_ + 1 == kMaxKernels) return 0;
  file_->kernels[++kernel_count_] = facts.entry;
  return known->index = kernel_count_;
}

void Recording::Fill(const KernelCall& call, uint32_t kernel, LaunchEntry& entry) {
  SetNumber(entry, 0);
  entry.stream = call.config.stream;
  entry.graph = entry.executable = entry.result = 0;
  entry.kernel = kernel;
  entry.stack = stacks_.AddOwnStack(*file_);
  entry.grid = call.config.grid;
  entry.block = call.config.block;
  entry.shared_bytes = call.config.shared_bytes;
  entry.argument_bytes =
      kernel == kWholeGraph ? 0 : CopyArguments(call, file_->kernels[kernel], entry);
}

uint64_t Recording::BeginLaunch(const KernelCall& call) {
  const uint32_t kernel = FindKernel(call.function);
  const Lock lock(mutex_);
  const uint64_t number = ++file_->header.launch_count;
  LaunchEntry& entry = file_->launches[number % kMaxLaunches];
  Fill(call, kernel, entry);
  SetNumber(entry, number);
  // The ring is larger than the CPU's cache.
  const LaunchEntry& next = file_->launches[(number + 1) % kMaxLaunches];
  __builtin_prefetch(&next, 1);
  __builtin_prefetch(&next.arguments, 1);
  return number;
}

uint64_t Recording::BeginGraphLaunch(Handle executable, Handle stream) {
  const Lock lock(mutex_);
  const uint64_t number = ++file_->header.launch_count;
  LaunchEntry& entry = file_->launches[number % kMaxLaunches];
  Fill({.config = {.stream = stream}}, kWholeGraph, entry);
  entry.executable = executable;
  SetNumber(entry, number);
  return number;
}

void Recording::EndLaunch(uint64_t number, Result result) {
  const Lock lock(mutex_);
  LaunchEntry& entry = file_->launches[number % kMaxLaunches];
  if (entry.number == number) NoteResult(entry, result);
}

void Recording::NoteResult(LaunchEntry& entry, Result result) {
  // The driver is being unloaded, as when a destructor launches.
  constexpr Result kDeinitialized = 4;
  entry.result = result;
  RefusalEntry* const before = std::exchange(last_refusal, nullptr);
  if (result == 0) {
    if (entry.kernel != kWholeGraph) file_->kernels[entry.kernel].has_run = 1;
    if (before != nullptr && entry.argument_bytes != 0 &&
        before->launch.argument_bytes == entry.argument_bytes &&
        std::memcmp(&before->launch.arguments, &entry.arguments, entry.argument_bytes) == 0)
      before->next_is_alike = 1;
    return;
  }
  if (IsKernelFault(result) || result == kDeinitialized) return;
  uint32_t& count = file_->header.refusal_count;
  RefusalEntry* const end = file_->refusals.data() + count;
  RefusalEntry* const same = std::find_if(file_->refusals.data(), end, [&](const auto& other) {
    return other.launch.kernel == entry.kernel && other.launch.stack == entry.stack;
  });
  if (same == end && count == kMaxRefusals) {
    file_->short_refusals[entry.kernel < kMaxKernels ? entry.kernel : 0] = {
        result, entry.stack, entry.grid, entry.block, entry.shared_bytes};
    return;
  }
  if (same == end) {
    *same = {entry};
    same->launch.number = 0;
    ++count;
  }
  ++same->launch.number;
  last_refusal = same;
}

void Recording::AddNode(const KernelCall& call, Handle graph, Result result) {
  const uint32_t kernel = FindKernel(call.function);
  const Lock lock(mutex_);
  const uint64_t number = ++file_->header.node_count;
  LaunchEntry& entry = file_->nodes[number % kMaxGraphNodes];
  Fill(call, kernel, entry);
  entry.graph = graph;
  NoteResult(entry, result);
  SetNumber(entry, number);
}

void Recording::EndCapture(uint64_t capture, Handle graph) {
  const Lock lock(mutex_);
  for (LaunchEntry& node : file_->nodes) {
    if (node.stream == capture) node.graph = graph;
  }
}

void Recording::Instantiate(Handle executable, Handle graph) {
  const Lock lock(mutex_);
  for (LaunchEntry& node : file_->nodes) {
    if (node.executable == executable) node.executable = 0;
    if (node.graph == graph) node.executable = executable;
  }
}

void Recording::DestroyGraph(Handle graph) {
  const Lock lock(mutex_);
  for (LaunchEntry& node : file_->nodes) {
    if (node.graph == graph) node.graph = 0;
  }
}

void Recording::Allocate(Handle address, uint64_t bytes, MemoryKind kind) {
  const Lock lock(mutex_);
  allocations_.Add(*file_, address, bytes, kind, stacks_.AddOwnStack(*file_));
}

void Recording::NoteLongCopy() {
  const Lock lock(mutex_);
  file_->long_copy = stacks_.AddOwnStack(*file_);
}

uint32_t Recording::allocation_count() {
  const Lock lock(mutex_);
  return allocations_.count();
}

void Recording::Free(Handle address, uint32_t before) {
  const Lock lock(mutex_);
  allocations_.Free(*file_, address, before, stacks_.AddOwnStack(*file_));
}

uint64_t Recording::BytesFrom(Handle address) {
  const Lock lock(mutex_);
  return allocations_.BytesFrom(*file_, address);
}

void Recording::NameKernel(Handle handle, const char* name, KnownKernel::Kind kind) {
  const Lock lock(mutex_);
  catalog_.Name(handle, name, kind);
}

void Recording::NameFunctionOfKernel(Handle function, Handle kernel) {
  const Lock lock(mutex_);
  const KnownKernel* const known = catalog_.FindOrAdd(kernel);
  catalog_.Name(function, known == nullptr ? nullptr : known->name, KnownKernel::Kind::kFunction);
}

void Recording::UnloadKernels() {
  const Lock lock(mutex_);
  catalog_.ForgetUnnamed();
}

KnownKernel Recording::LookUpKernel(Handle function) {
  const Lock lock(mutex_);
  const KnownKernel* const known = catalog_.FindOrAdd(function);
  return known == nullptr ? KnownKernel{} : *known;
}

uint64_t Recording::launch_count() {
  const Lock lock(mutex_);
  return file_->header.launch_count;
}

void Recording::Finish(uint64_t number) {
  const Lock lock(mutex_);
  file_->header.finished = std::max(file_->header.finished, number);
}

void Recording::FinishStream(Handle stream, uint64_t number) {
  const Lock lock(mutex_);
  auto* entry = std::ranges::find(file_->streams, stream, &StreamEntry::stream);
  if (entry == file_->streams.end())
    entry = std::ranges::min_element(file_->streams, {}, &StreamEntry::finished);
  *entry = {stream, number};
}

uint64_t Recording::FinishedUpTo() {
  const Lock lock(mutex_);
  const uint64_t count = file_->header.launch_count;
  finished_up_to_ = std::max(
      {finished_up_to_, file_->header.finished, count - std::min<uint64_t>(count, kMaxLaunches)});
  while (finished_up_to_ < count &&
         HasFinished(*file_, file_->launches[(finished_up_to_ + 1) % kMaxLaunches]))
    ++finished_up_to_;
  return finished_up_to_;
}

void Recording::NoteGap(Gap gap) {
  const Lock lock(mutex_);
  uint32_t& count = file_->checks.gaps[static_cast<size_t>(gap)];
  if (count != UINT32_MAX) ++count;
}

void Recording::CheckForFault(Result result) {
  if (!IsKernelFault(result)) return;
  {
    const Lock lock(mutex_);
    if (file_->header.fault != 0) return;
    file_->header.fault = result;
  }
  NotifyFromHere(Notice::Kind::kGpuFault);
}

}  // namespace jdbg::recorder

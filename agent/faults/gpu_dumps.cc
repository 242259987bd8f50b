#include "agent/faults/gpu_dumps.h"

#include <fcntl.h>

#include "absl/strings/numbers.h"
#include "agent/faults/backtrace.h"
#include "agent/faults/memory_map.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

// For a dump to begin, and then for each further part of it.
constexpr std::chrono::seconds kTimeout{20};
constexpr std::chrono::seconds kProgressInterval{2};

void AddRange(const Mapping& mapping,
              google::protobuf::RepeatedPtrField<v1::AddressRange>& ranges) {
  if (ranges.empty() || ranges.rbegin()->end() != mapping.start)
    ranges.Add()->set_start(mapping.start);
  ranges.rbegin()->set_end(mapping.end);
}

}  // namespace

void NoteGpuProcess(pid_t pid, v1::Evidence& evidence) {
  evidence.clear_mapped();
  evidence.clear_host_memory();
  for (const Mapping& mapping : ReadMemoryMap(pid)) {
    AddRange(mapping, *evidence.mutable_mapped());
    // The driver's own are shared, or only reserved.
    if (mapping.access.starts_with('r') && mapping.access.ends_with('p') &&
        !mapping.name.starts_with("/dev/"))
      AddRange(mapping, *evidence.mutable_host_memory());
  }
  // A list that was read while the process died may lack its end.
  if (ReadMemoryMap(pid).empty()) evidence.clear_mapped();
  for (const std::string& id : BuildIds(pid)) evidence.add_build_ids(id);
}

void GpuDumps::Enable(Environment& environment, bool is_full, bool has_flags,
                      bool can_preempt) const {
  environment["CUDA_ENABLE_COREDUMP_ON_EXCEPTION"] = "1";
  environment["CUDA_COREDUMP_FILE"] = folder_ / "dump.%p";
  if (can_preempt) {
    environment["CUDA_ENABLE_USER_TRIGGERED_COREDUMP"] = "1";
    environment["CUDA_COREDUMP_PIPE"] = folder_ / "pipe.%p";
  }
  if (has_flags) {
    // Skipping global memory alone can cut the dump short. And with skip_abort the program would go
    // on, and be told that its kernel had succeeded.
    if (!is_full)
      environment.emplace("CUDA_COREDUMP_GENERATION_FLAGS",
                          "skip_global_memory,skip_constbank_memory");
  } else if (!is_full) {
    environment.emplace("CUDA_ENABLE_LIGHTWEIGHT_COREDUMP", "1");
  }
}

void GpuDumps::Watch(v1::Evidence& evidence) {
  if (!dump_.empty()) {
    const uintmax_t size = Lstat(dump_).st_size;
    if (std::exchange(size_, size) != size && was_requested_)
      awaited_until_ = Clock::now() + kTimeout;
    // The driver ends a process once it has dumped.
    if (ReadMemoryMap(writer_).empty()) awaited_until_ = {};
    return;
  }
  for (const Path& file : ListFolder(folder_)) {
    if (file.stem() != "dump" || !absl::SimpleAtoi(file.extension().string().substr(1), &writer_))
      continue;
    dump_ = file;
    evidence.set_gpu_faulted(!was_requested_);
    next_progress_ = Clock::now() + kProgressInterval;
    NoteGpuProcess(writer_, evidence);
    return;
  }
}

std::string GpuDumps::TakeProgress() {
  if (size_ == size_shown_ || Clock::now() < next_progress_) return "";
  size_shown_ = size_;
  next_progress_ = Clock::now() + kProgressInterval;
  return "the driver is writing a dump of the GPU: " + FormatBytes(size_) + " so far";
}

void GpuDumps::Request() {
  was_requested_ = true;
  bool is_coming = !dump_.empty();
  for (const Path& file : ListFolder(folder_)) {
    if (file.stem() != "pipe" || !dump_.empty()) continue;
    const absl::StatusOr<Fd> pipe = OpenFile(file, O_WRONLY | O_NONBLOCK);
    is_coming |= pipe.ok() && WriteAll(pipe->get(), "1");
  }
  if (is_coming) awaited_until_ = Clock::now() + kTimeout;
}

}  // namespace jdbg::agent

#ifndef JDBG_RECORDER_PRELOAD_RECORDING_H_
#define JDBG_RECORDER_PRELOAD_RECORDING_H_

#include <pthread.h>

#include "recorder/format.h"
#include "recorder/preload/allocation_table.h"
#include "recorder/preload/driver.h"
#include "recorder/preload/kernel_catalog.h"
#include "recorder/preload/stack_table.h"

namespace jdbg::recorder {

// A launch of a kernel, or a node of a graph.
struct KernelCall {
  Handle function;
  LaunchConfig config;
  void** parameters;
  void** extra;
};

// This process's recording. Any thread may call it.
class Recording {
 public:
  // Makes the file at the first call. Null if that failed, or once a kernel has faulted.
  static Recording* Get();

  // Before the driver has the call, which may never return. They give the entry's number.
  uint64_t BeginLaunch(const KernelCall& call);
  uint64_t BeginGraphLaunch(Handle executable, Handle stream);
  void EndLaunch(uint64_t number, Result result);

  // `call.config.stream` is the id of a capture, whose graph comes later. Or else there is a graph.
  void AddNode(const KernelCall& call, Handle graph, Result result);
  void EndCapture(uint64_t capture, Handle graph);
  void Instantiate(Handle executable, Handle graph);
  void DestroyGraph(Handle graph);

  void Allocate(Handle address, uint64_t bytes, MemoryKind kind);
  uint32_t allocation_count();
  // `before` is that count from before the call. Another thread may have the address again by now.
  void Free(Handle address, uint32_t before);
  // To the end of the live allocation that holds the address. Zero if there is none.
  uint64_t BytesFrom(Handle address);

  void NameKernel(Handle handle, const char* name, KnownKernel::Kind kind);
  void NameFunctionOfKernel(Handle function, Handle kernel);
  void UnloadKernels();
  KnownKernel LookUpKernel(Handle function);

  uint64_t launch_count();
  // The launches up to this number have finished.
  void Finish(uint64_t number);
  void FinishStream(Handle stream, uint64_t number);
  // Every launch up to this one is known to have finished, in whichever stream.
  uint64_t FinishedUpTo();

  // Takes the result of every call.
  void CheckForFault(Result result);

  // A kernel's entry stays as it is, and so does a launch's while it is being made.
  const RecordingFile& file() const { return *file_; }
  CheckTable& checks() { return file_->checks; }
  void NoteGap(Gap gap);
  void NoteLongCopy();
  void NoteUnchecked(uint32_t kernel) { file_->checks.unchecked_kernels[kernel] = 1; }

 private:
  static Recording* Create();
  uint32_t FindKernel(Handle function);
  void Fill(const KernelCall& call, uint32_t kernel, LaunchEntry& entry);
  void NoteResult(LaunchEntry& entry, Result result);

  RecordingFile* file_;
  pthread_mutex_t mutex_;
  StackTable stacks_;
  AllocationTable allocations_;
  KernelCatalog catalog_;
  uint32_t kernel_count_;
  uint64_t finished_up_to_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_RECORDING_H_

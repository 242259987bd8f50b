#include "recorder/preload/tracer.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "recorder/preload/driver_calls.h"
#include "recorder/preload/host_process.h"
#include "recorder/preload/variants.h"

namespace jdbg::recorder {

bool Tracer::Start(Recording& recording, CheckContext& context) {
  const char* const sizes = std::getenv(kTraceVariable);
  if (sizes == nullptr) return false;
  char* rest = nullptr;
  row_words_ = std::strtoul(sizes, &rest, 10);
  wanted_rows_ = std::strtoul(rest, nullptr, 10);
  recording_ = &recording;
  context_ = &context;
  return row_words_ != 0;
}

bool Tracer::Allocate() {
  const uint64_t row_bytes = row_words_ * sizeof(uint64_t);
  capacity_ = std::min<uint64_t>(wanted_rows_, context_->facts().total_bytes / 16 / row_bytes);
  Handle rows = 0;
  Handle on_gpu = 0;
  Handle control = 0;
  if (driver::allocate_pinned(&rows, capacity_ * row_bytes, driver::kDeviceMap) != 0) return false;
  std::memset(reinterpret_cast<void*>(rows), 0, capacity_ * row_bytes);  // NOLINT
  if (driver::get_device_address(&on_gpu, rows, 0) != 0 ||
      driver::allocate(&control, sizeof(TraceControl)) != 0) {
    driver::free_pinned(rows);
    return false;
  }
  const TraceControl start{0, capacity_, row_words_, on_gpu};
  driver::copy_to_device(control, &start, sizeof start, context_->stream());
  if (driver::wait_for_stream(context_->stream()) != 0) return false;
  control_ = control;
  rows_ = reinterpret_cast<const uint64_t*>(rows);  // NOLINT
  if (pthread_t thread{}; !has_thread_)
    has_thread_ = pthread_create(&thread, nullptr, SaveAsTheyCome, this) == 0;
  return true;
}

bool Tracer::Connect(Handle function, bool is_kernel) {
  if (!context_->IsCurrent()) return false;
  const CheckContext::Scope scope(*context_);
  Handle module = 0;
  Handle variable = 0;
  if ((control_ == 0 && !Allocate()) ||
      (is_kernel && driver::get_function_of_kernel(&function, function) != 0) ||
      driver::get_module(&module, function) != 0)
    return false;
  // Another source may have a kernel of the same name.
  if (driver::get_variable(&variable, nullptr, module, kTraceSymbol) == kNotFound) return true;
  const uint64_t control = control_;
  return driver::copy_to_device(variable, &control, sizeof control, context_->stream()) == 0 &&
         driver::wait_for_stream(context_->stream()) == 0;
}

void Tracer::BeforeLaunch(Handle function) {
  const Lock lock(mutex_);
  Handle& seen = seen_[Mix(0, function) % seen_.size()];
  if (seen != function) {
    seen = function;
    const KnownKernel kernel = recording_->LookUpKernel(function);
    if (kernel.name != nullptr && IsInVariant(kernel.name) &&
        !Connect(function, kernel.kind == KnownKernel::Kind::kKernel))
      Save(/*is_last=*/false, 0, /*has_failed=*/true);
  }
  may_read_ = control_ != 0;
}

void* Tracer::SaveAsTheyCome(void* tracer) {
  constexpr useconds_t kInterval = 20'000;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  for (auto& self = *static_cast<Tracer*>(tracer);; usleep(kInterval)) {
    const Lock lock(self.mutex_);
    self.Save(/*is_last=*/false);
  }
}

void Tracer::Save(bool is_last, uint64_t dropped, bool has_failed) {
  // One write must take a whole batch, since other processes add theirs.
  constexpr uint64_t kMaxBatchRows = 1 << 22;
  uint64_t end = saved_;
  for (uint64_t row = saved_; may_read_ && row < std::min(capacity_, saved_ + kMaxBatchRows);
       ++row) {
    // A row's first word is written last. A thread that has faulted may never write it.
    if (rows_[row * row_words_] != 0) end = row + 1;
    if (end != row + 1 && (!is_last || row > end + kMaxBatchRows / 16)) break;
  }
  VariantPath path;
  if ((end == saved_ && dropped == 0 && !has_failed) || !FindInVariants(kTraceName, path)) return;
  std::atomic_thread_fence(std::memory_order_acquire);
  TraceBatch batch{static_cast<uint32_t>(getpid()), has_failed, end - saved_, dropped};
  const std::array<iovec, 2> parts = {
      {{&batch, sizeof batch},
       {const_cast<uint64_t*>(rows_) + saved_ * row_words_,
        static_cast<size_t>(batch.rows * row_words_ * sizeof(uint64_t))}}};
  const int file = open(path.data(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  TEMP_FAILURE_RETRY(writev(file, parts.data(), parts.size()));
  close(file);
  saved_ = end;
  if (batch.rows == kMaxBatchRows) Save(is_last);
}

void Tracer::Collect(bool is_last) {
  const Lock lock(mutex_);
  if (!may_read_) return;
  uint64_t dropped = dropped_;
  if (uint64_t count = 0; rows_[(capacity_ - 1) * row_words_] != 0) {
    const CheckContext::Scope scope(*context_);
    if (driver::copy_to_host(&count, control_, sizeof count, context_->stream()) == 0 &&
        driver::wait_for_stream(context_->stream()) == 0)
      dropped = count - capacity_;
  }
  Save(is_last, dropped - dropped_);
  dropped_ = dropped;
  may_read_ = !is_last;
}

void Tracer::ForgetKernels() {
  const Lock lock(mutex_);
  seen_.fill(0);
}

void Tracer::Forget() {
  ForgetKernels();
  const Lock lock(mutex_);
  may_read_ = false;
  control_ = saved_ = dropped_ = 0;
}

}  // namespace jdbg::recorder

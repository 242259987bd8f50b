#include "recorder/preload/guard.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "recorder/preload/driver_calls.h"
#include "recorder/preload/findings.h"
#include "recorder/preload/host_process.h"

namespace jdbg::recorder {
namespace {

// Shares of the budget. A small allocation wastes most of its page, so it gets a hole first only
// while much is left.
constexpr size_t kSmallHoleEighths = 3;
constexpr size_t kHoleEighths = 5;
constexpr size_t kPaddingEighths = 6;
constexpr size_t kFreedEighths = 2;

// Of the closed ones. The driver unmaps a larger one by itself.
constexpr size_t kMaxPaddedKept = 64;
constexpr size_t kMaxPaddedKeptBytes = 1 << 20;
constexpr size_t kMaxHolesKept = 2048;
constexpr uint64_t kMaxHoleBytesKept = uint64_t{32} << 30;

// Without its cache, it allocates and frees during a capture, which the driver would refuse.
bool IsPyTorchCapturing() {
  return open_captures > 0 && std::getenv(kNoTorchCacheVariable) != nullptr;
}

Gap ReasonForNoHole(MemoryKind kind) {
  return kind == MemoryKind::kManaged  ? Gap::kManaged
         : kind == MemoryKind::kPinned ? Gap::kNoHostHoles
                                       : Gap::kNoDeviceHoles;
}

}  // namespace

void Guard::Start(Recording& recording, CheckContext& context) {
  recording_ = &recording;
  context_ = &context;
  start_nanoseconds_ = NowNanoseconds();
}

// A sixteenth of the GPU's memory in all.
size_t Guard::Budget(size_t eighths) const {
  return context_->facts().total_bytes / 16 / 8 * eighths;
}

std::optional<GuardedBlock> Guard::Place(const MemoryRequest& request) {
  const size_t page = GuardedBlock::PageBytes(*context_, request);
  const auto attempt = [&](size_t page_bytes, size_t eighths) {
    const size_t extra = GuardedBlock::ExtraBytes(request.bytes, page_bytes);
    const bool fits = extra == 0 || extra_bytes_ + extra <= Budget(eighths);
    return fits && count_ < entries_.size() ? GuardedBlock::Allocate(*context_, request, page_bytes)
                                            : std::nullopt;
  };
  std::optional<GuardedBlock> block;
  if (page != 0) block = attempt(page, request.bytes < page / 2 ? kSmallHoleEighths : kHoleEighths);
  if (block) return block;
  block = attempt(0, kPaddingEighths);
  recording_->NoteGap(!block      ? Gap::kNoRoomForPadding
                      : page != 0 ? Gap::kNoRoomForHole
                                  : ReasonForNoHole(request.kind));
  return block;
}

Handle Guard::Allocate(const MemoryRequest& request) {
  if (request.bytes == 0 || request.bytes > SIZE_MAX / 2) return 0;
  const bool is_kept = IsPyTorchCapturing();
  if (!context_->IsCurrent()) {
    recording_->NoteGap(Gap::kOtherContext);
    return 0;
  }
  if (open_captures > 0 && !is_kept) {
    recording_->NoteGap(Gap::kOtherAllocator);
    return 0;
  }
  const CheckContext::Scope scope(*context_);
  const Lock lock(mutex_);
  CloseFreed();
  const std::optional<GuardedBlock> block = Place(request);
  if (!block) {
    Trim(/*needs_memory=*/true);
    return 0;
  }
  entries_[count_++] = {.block = *block, .state = State::kLive, .is_kept = is_kept};
  extra_bytes_ += block->extra_bytes();
  if (is_kept) recording_->NoteGap(Gap::kPyTorchGraph);
  return block->address();
}

Guard::Entry* Guard::FindEntry(Handle address) {
  for (size_t i = count_; i-- > 0;) {
    if (entries_[i].block.Holds(address)) return &entries_[i];
  }
  return nullptr;
}

template <typename Test>
Guard::Entry* Guard::FindOldest(const Test& test) {
  Entry* oldest = nullptr;
  for (Entry& entry : std::span(entries_.data(), count_)) {
    if (test(entry) && (oldest == nullptr || entry.order < oldest->order)) oldest = &entry;
  }
  return oldest;
}

std::optional<GuardedBlock> Guard::Find(Handle address) {
  const Lock lock(mutex_);
  const Entry* const entry = FindEntry(address);
  if (entry == nullptr || entry->state != State::kLive) return std::nullopt;
  return entry->block;
}

std::optional<GuardedBlock> Guard::FindReaching(Handle address) {
  const Lock lock(mutex_);
  for (const Entry& entry : std::span(entries_.data(), count_)) {
    if (entry.state == State::kLive && entry.block.Reaches(address)) return entry.block;
  }
  return std::nullopt;
}

void Guard::SetState(Entry& entry, State state) {
  if (entry.state == State::kFreed) freed_bytes_ -= entry.block.bytes();
  if (state == State::kFreed) freed_bytes_ += entry.block.bytes();
  entry.state = state;
  entry.order = ++order_;
}

std::optional<Result> Guard::Free(Handle address, std::optional<Handle> stream) {
  const CheckContext::Scope scope(*context_);
  uint64_t order = 0;
  {
    const Lock lock(mutex_);
    Entry* const entry = FindEntry(address);
    if (entry == nullptr) return std::nullopt;
    if (entry->state != State::kLive || entry->block.address() != address) return kInvalidValue;
    if (entry->is_kept) return 0;
    SetState(*entry, State::kFreed);
    order = order_;
    if (stream && driver::create_event(&entry->event, driver::kNoTiming) == 0)
      return driver::record_event(entry->event, *stream);
  }
  if (open_captures > 0) return 0;
  // As the driver's own free does. With no lock, since a kernel may wait for another thread.
  if (const Result result = driver::wait_for_context(); result != 0) return result;
  const Lock lock(mutex_);
  CloseFreed(order);
  return 0;
}

void Guard::Check(const Entry& entry) {
  std::optional<Finding> finding = entry.block.FindWrite(*context_);
  if (!finding) return;
  finding->first_launch = clean_after_ + 1;
  finding->last_launch = recording_->launch_count();
  ReportFinding(*recording_, *finding);
}

void Guard::Close(Entry& entry) {
  if (entry.event != 0) driver::destroy_event(entry.event);
  Check(entry);
  SetState(entry, State::kClosed);
  GuardedBlock& block = entry.block;
  if (block.has_hole()) {
    extra_bytes_ -= block.extra_bytes();
  } else {
    extra_bytes_ += block.bytes();
    if (block.bytes() > kMaxPaddedKeptBytes || extra_bytes_ > Budget(kPaddingEighths))
      return Remove(entry);
  }
  block.Close(*context_);
}

void Guard::Remove(Entry& entry) {
  if (!entry.block.has_hole()) extra_bytes_ -= entry.block.bytes() + entry.block.extra_bytes();
  entry.block.Destroy(/*has_context=*/true);
  entry = entries_[--count_];
}

void Guard::CloseFreed(uint64_t finished_order) {
  if (freed_bytes_ == 0 || open_captures > 0) return;
  const auto is_due = [&](const Entry& entry) {
    return entry.state == State::kFreed && (entry.event != 0 || entry.order <= finished_order);
  };
  while (Entry* const entry = FindOldest(is_due)) {
    const bool must_wait = freed_bytes_ > Budget(kFreedEighths);
    if (entry->order > finished_order &&
        (must_wait ? driver::wait_for_event : driver::query_event)(entry->event) != 0)
      break;
    Close(*entry);
  }
  Trim(/*needs_memory=*/false);
}

void Guard::Trim(bool needs_memory) {
  for (const bool has_hole : {true, false}) {
    const auto is_closed = [&](const Entry& entry) {
      return entry.state == State::kClosed && entry.block.has_hole() == has_hole;
    };
    size_t count = 0;
    uint64_t bytes = 0;
    for (const Entry& entry : std::span(entries_.data(), count_)) {
      count += is_closed(entry) ? 1 : 0;
      bytes += is_closed(entry) ? entry.block.reserved_bytes() : 0;
    }
    const size_t limit = has_hole ? kMaxHolesKept : needs_memory ? 0 : kMaxPaddedKept;
    for (; (count > limit || bytes > kMaxHoleBytesKept) && open_captures <= 0; --count) {
      Entry& oldest = *FindOldest(is_closed);
      bytes -= oldest.block.reserved_bytes();
      Check(oldest);
      Remove(oldest);
    }
  }
}

void Guard::BeforeLaunch(const LaunchEntry& launch) {
  if (freed_bytes_ == 0 || open_captures > 0) return;
  const CheckContext::Scope scope(*context_);
  const Lock lock(mutex_);
  for (size_t at = 0; at + sizeof(Handle) <= launch.argument_bytes; at += sizeof(Handle)) {
    Entry* const entry = FindEntry(Peek<Handle>(reinterpret_cast<Handle>(&launch.arguments[at])));
    if (entry != nullptr && entry->state == State::kFreed && entry->event != 0 &&
        driver::wait_for_event(entry->event) == 0)
      Close(*entry);
  }
}

void Guard::Scan(bool must) {
  // Short programs are scanned at every wait, which tells best which launch it was.
  constexpr int64_t kFreeNanoseconds = 50'000'000;
  constexpr int64_t kShareOfTime = 25;
  if (context_->handle() == 0) return;
  const uint64_t finished = recording_->FinishedUpTo();
  const Lock lock(mutex_);
  const int64_t start = NowNanoseconds();
  const bool has_time =
      scan_nanoseconds_ < kFreeNanoseconds + (start - start_nanoseconds_) / kShareOfTime;
  const bool scans = must || (has_time && clean_after_ < recording_->launch_count());
  if (!scans && freed_bytes_ == 0) return;
  const CheckContext::Scope scope(*context_);
  CloseFreed();
  if (!scans) return;
  for (const Entry& entry : std::span(entries_.data(), count_)) Check(entry);
  clean_after_ = std::max(clean_after_, finished);
  scan_nanoseconds_ += NowNanoseconds() - start;
}

void Guard::Forget() {
  const Lock lock(mutex_);
  for (Entry& entry : std::span(entries_.data(), count_))
    entry.block.Destroy(/*has_context=*/false);
  count_ = extra_bytes_ = 0;
  freed_bytes_ = 0;
}

}  // namespace jdbg::recorder

#include "recorder/preload/gpu_scan.h"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "recorder/preload/driver_calls.h"

namespace jdbg::recorder {
namespace {

constexpr uint32_t kScanThreads = 256;
// Their marks fill a word.
constexpr uint32_t kNumbersOfThread = 16;
constexpr int kArgumentBits = 8;

// With the ticket zero it marks, and with any other it compares.
#define JDBG_SCAN_KERNEL(bits, size)                                                              \
  ".visible .entry jdbg_scan" #bits                                                               \
  "(.param .u64 p_data, .param .u64 p_count, .param .u64 p_magnitude, .param .u64 p_infinity,\n"  \
  "    .param .u64 p_marks, .param .u64 p_ticket, .param .u64 p_found, .param .u64 p_flag,\n"     \
  "    .param .u64 p_integer) {\n"                                                                \
  "  .reg .pred p, q;\n"                                                                          \
  "  .reg .u32 block, thread, shift, mark, word, kind, kinds, old, before, bad;\n"                \
  "  .reg .u64 data, count, magnitude, infinity, ticket, found, start, index, at, v, m, first;\n" \
  "  .reg .u64 integer;  ld.param.u64 integer, [p_integer];\n"                                    \
  "  ld.param.u64 data, [p_data];  ld.param.u64 count, [p_count];\n"                              \
  "  ld.param.u64 magnitude, [p_magnitude];  ld.param.u64 infinity, [p_infinity];\n"              \
  "  ld.param.u64 ticket, [p_ticket];  ld.param.u64 found, [p_found];\n"                          \
  "  mov.u32 block, %ctaid.x;  mov.u32 thread, %tid.x;  cvt.u64.u32 start, thread;\n"             \
  "  mad.wide.u32 start, block, 4096, start;\n"                                                   \
  "  mov.u64 index, start;  mov.u32 shift, 0;  mov.u32 word, 0;  mov.u32 kinds, 0;\n"             \
  "READ:\n"                                                                                       \
  "  mov.u64 v, 0;  setp.lt.u64 p, index, count;  mad.lo.u64 at, index, " #size                   \
  ", data;\n"                                                                                     \
  "  @p ld.global.u" #bits                                                                        \
  " v, [at];\n"                                                                                   \
  "  and.b64 m, v, magnitude;  setp.lt.u64 p, m, infinity;  @p bra NEXT;\n"                       \
  "  setp.eq.u64 p, m, v;  selp.u32 kind, 2, 3, p;\n"                                             \
  "  setp.gt.u64 p, m, infinity;  selp.u32 kind, 1, kind, p;  selp.u32 mark, 1, 3, p;\n"          \
  "  setp.ge.u64 p, v, integer;  selp.u32 mark, 2, mark, p;\n"                                    \
  "  shl.b32 mark, mark, shift;  or.b32 word, word, mark;\n"                                      \
  "  shl.b32 kind, kind, shift;  or.b32 kinds, kinds, kind;\n"                                    \
  "NEXT:\n"                                                                                       \
  "  add.u64 index, index, 256;  add.u32 shift, shift, 2;  setp.lt.u32 p, shift, 32;\n"           \
  "  @p bra READ;\n"                                                                              \
  "  ld.param.u64 at, [p_marks];  mad.wide.u32 at, block, 1024, at;\n"                            \
  "  mad.wide.u32 at, thread, 4, at;\n"                                                           \
  "  setp.eq.u64 p, ticket, 0;  @p st.global.u32 [at], word;\n"                                   \
  "  setp.eq.or.u32 p, word, 0, p;  @p ret;\n"                                                    \
  "  ld.global.u32 old, [at];  mov.u32 bad, 0;  mov.u64 first, -1;\n"                             \
  "COMPARE:\n"                                                                                    \
  "  and.b32 mark, word, 3;  and.b32 before, old, 3;\n"                                           \
  "  setp.ne.u32 p, mark, 0;  setp.ne.and.u32 p, mark, before, p;\n"                              \
  "  and.b32 kind, kinds, 3;  shr.u32 kinds, kinds, 2;\n"                                         \
  "  cvt.u64.u32 v, kind;  mad.lo.u64 v, start, 4, v;\n"                                          \
  "  @p min.u64 first, first, v;  @p add.u32 bad, bad, 1;\n"                                      \
  "  add.u64 start, start, 256;  shr.u32 word, word, 2;  shr.u32 old, old, 2;\n"                  \
  "  setp.ne.u32 p, word, 0;  @p bra COMPARE;\n"                                                  \
  "  setp.eq.u32 p, bad, 0;  @p ret;\n"                                                           \
  "  atom.global.cas.b64 v, [found], 0, ticket;\n"                                                \
  "  setp.ne.u64 q, v, 0;  setp.ne.and.u64 p, v, ticket, q;  @p ret;\n"                           \
  "  red.global.min.u64 [found + 8], first;\n"                                                    \
  "  cvt.u64.u32 v, bad;  red.global.add.u64 [found + 16], v;\n"                                  \
  "  ld.param.u64 at, [p_flag];  @!q st.volatile.global.u32 [at], 1;\n"                           \
  "  ret;\n"                                                                                      \
  "}\n"

// For a TX1 and every later GPU.
constexpr const char* kScanKernels =
    ".version 4.1\n.target sm_50\n.address_size 64\n" JDBG_SCAN_KERNEL(16, 2)
        JDBG_SCAN_KERNEL(32, 4) JDBG_SCAN_KERNEL(64, 8);

uint32_t BlocksFor(const RealBuffer& buffer) {
  constexpr uint64_t kNumbersOfBlock = uint64_t{kScanThreads} * kNumbersOfThread;
  return (buffer.count + kNumbersOfBlock - 1) / kNumbersOfBlock;
}

size_t MarkBytesFor(const RealBuffer& buffer) {
  return size_t{BlocksFor(buffer)} * kScanThreads * sizeof(uint32_t);
}

}  // namespace

bool GpuScan::Load(const CheckContext& context) {
  Handle module = 0;
  Handle flag = 0;
  if (driver::load_module(&module, kScanKernels) != 0 ||
      driver::get_function(kernels_.data(), module, "jdbg_scan16") != 0 ||
      driver::get_function(&kernels_[1], module, "jdbg_scan32") != 0 ||
      driver::get_function(&kernels_[2], module, "jdbg_scan64") != 0 ||
      driver::create_event(&event_, driver::kNoTiming) != 0 ||
      driver::allocate(&found_, sizeof(Found)) != 0 ||
      driver::allocate_pinned(&flag, sizeof *flag_, driver::kDeviceMap) != 0 ||
      driver::get_device_address(&flag_on_gpu_, flag, 0) != 0)
    return false;
  flag_ = reinterpret_cast<uint32_t*>(flag);  // NOLINT
  return Clear(context);
}

bool GpuScan::Clear(const CheckContext& context) {
  const Found nothing;
  *flag_ = 0;
  return driver::copy_to_device(found_, &nothing, sizeof nothing, context.stream()) == 0 &&
         driver::wait_for_stream(context.stream()) == 0;
}

void GpuScan::Enter(Handle stream) { driver::queue_wait(stream, event_, 0); }
void GpuScan::Leave(Handle stream) { driver::record_event(event_, stream); }

bool GpuScan::Launch(RealBuffers buffers, Handle stream, uint64_t launch) {
  Handle marks = marks_;
  for (RealBuffer buffer : buffers) {
    uint64_t magnitude = buffer.magnitude();
    uint64_t infinity = buffer.infinity();
    uint64_t integer = buffer.integer_nan();
    uint64_t ticket = launch == 0 ? 0 : launch << kArgumentBits | buffer.argument;
    std::array<void*, 9> parameters = {&buffer.address, &buffer.count, &magnitude,
                                       &infinity,       &marks,        &ticket,
                                       &found_,         &flag_on_gpu_, &integer};
    if (driver::launch(kernels_[buffer.size / 4], BlocksFor(buffer), 1, 1, kScanThreads, 1, 1, 0,
                       stream, parameters.data(), nullptr) != 0)
      return false;
    marks += MarkBytesFor(buffer);
  }
  return true;
}

bool GpuScan::Mark(RealBuffers buffers, Handle stream) {
  constexpr size_t kLeastBytes = 2 << 20;
  size_t needed = 0;
  for (const RealBuffer& buffer : buffers) needed += MarkBytesFor(buffer);
  if (needed > mark_bytes_) {
    // A free waits for the GPU.
    if (marks_ != 0 && (open_captures > 0 || driver::free_device(marks_) != 0)) return false;
    mark_bytes_ = std::max(kLeastBytes, std::bit_ceil(needed));
    if (driver::allocate(&marks_, mark_bytes_) != 0) marks_ = mark_bytes_ = 0;
  }
  return marks_ != 0 && Launch(buffers, stream, 0);
}

void GpuScan::Compare(RealBuffers buffers, Handle stream, uint64_t launch) {
  Launch(buffers, stream, launch);
}

std::optional<Finding> GpuScan::TakeFinding(const CheckContext& context, bool waits) {
  constexpr int kMaxWaitMilliseconds = 2000;
  if (!waits && *flag_ == 0) return std::nullopt;
  const CheckContext::Scope scope(context);
  // A later kernel may never end.
  for (int waited = 0; waited < kMaxWaitMilliseconds && driver::query_event(event_) == kNotReady;
       ++waited)
    usleep(1000);
  Found found;
  if (*flag_ == 0 || driver::copy_to_host(&found, found_, sizeof found, context.stream()) != 0 ||
      driver::wait_for_stream(context.stream()) != 0 || !Clear(context))
    return std::nullopt;
  const uint64_t launch = found.ticket >> kArgumentBits;
  return Finding{.kind = KindOfNumber(found.first % 4),
                 .argument = static_cast<uint8_t>(found.ticket),
                 .place = found.first / 4,
                 .count = found.count,
                 .first_launch = launch,
                 .last_launch = launch};
}

}  // namespace jdbg::recorder

#include "client/lib/faults/fault_explainer.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/lib/faults/culprit.h"

namespace jdbg::faults {
namespace {

using v1::Fault;
using enum Culprit::Certainty;

struct Exception {
  Fault::Kind kind;
  std::string description;
};

// The numbers are those of CUDBGException_t, with the ones that older drivers had.
Exception Classify(const Warp& warp) {
  const Exception illegal = {Fault::ILLEGAL_ADDRESS,
                             "A thread used an address at which the GPU has no memory."};
  const Exception misaligned = {
      Fault::MISALIGNED_ADDRESS,
      "A thread used an address that is not a multiple of the value's size."};
  const Exception overflow = {Fault::STACK_OVERFLOW,
                              "A thread ran out of stack. Recurse less, or raise "
                              "cudaLimitStackSize with cudaDeviceSetLimit."};
  const Exception instruction = {Fault::ILLEGAL_INSTRUCTION,
                                 "A warp ran an instruction that is not allowed there."};
  const Exception pc = {
      Fault::INVALID_PC,
      "A thread jumped to where there is no code, as through a bad function pointer."};
  const Exception range = {
      Fault::OUT_OF_RANGE_ADDRESS,
      "A thread used an address outside its block's shared memory, or its own local memory."};
  const std::map<uint32_t, Exception> known = {
      {0, {Fault::TRAP, "A thread called __trap(), or something that does."}},
      {1, illegal},
      {2, overflow},
      {3, overflow},
      {4, instruction},
      {5, range},
      {6, misaligned},
      {7,
       {Fault::INVALID_ADDRESS_SPACE,
        "A thread used a kind of memory that this instruction cannot: a wild index has led into "
        "the range for shared and local memory, or an atomic is on a local variable."}},
      {8, pc},
      {9, overflow},
      {10, illegal},
      {11, misaligned},
      {12, {Fault::ASSERT, "An assert() failed."}},
      {14, illegal},
      {17, range},
      {19, {Fault::OTHER, "A function overwrote the canary on its stack."}},
      {23, pc},
      {24, pc},
      {26, instruction},
      {27, instruction},
      {30, illegal},
      {35, overflow}};
  const auto found = known.find(warp.exception);
  if (found != known.end()) return found->second;
  return {Fault::OTHER, absl::StrCat("The GPU raised CUDA_EXCEPTION_", warp.exception,
                                     ", which cuda-gdb's manual describes.")};
}

bool IsAboutAnAddress(Fault::Kind kind) {
  return kind == Fault::ILLEGAL_ADDRESS || kind == Fault::MISALIGNED_ADDRESS ||
         kind == Fault::OUT_OF_RANGE_ADDRESS || kind == Fault::INVALID_ADDRESS_SPACE;
}

// The thread stopped itself, so it stands just after the instruction that did that.
bool IsRaisedByCode(const Warp& warp, Fault::Kind kind) {
  return !warp.error_pc && (kind == Fault::ASSERT || kind == Fault::TRAP || warp.is_trapped);
}

uint64_t InstructionBefore(GpuState& gpu, uint64_t pc) {
  const Cubin* const cubin = gpu.CubinAt(pc - 1);
  return cubin == nullptr ? pc : pc - cubin->instruction_bytes();
}

absl::StatusOr<std::string> InstructionAt(GpuState& gpu, uint64_t pc) {
  Cubin* const cubin = gpu.CubinAt(pc);
  return cubin == nullptr ? "" : cubin->InstructionAt(pc);
}

// The warp may have called other functions since its fault, or have returned.
std::vector<uint64_t> CallersOfFault(GpuState& gpu, const Warp& warp, const Lane& lane,
                                     uint64_t pc) {
  const Cubin* const cubin = gpu.CubinAt(pc);
  if (cubin == nullptr) return gpu.ReturnAddresses(warp, lane);
  std::vector<uint64_t> stack = gpu.ReturnAddresses(warp, lane);
  if (!warp.error_pc || cubin->FunctionAt(lane.pc) == cubin->FunctionAt(pc)) return stack;
  const auto caller = std::ranges::find_if(
      stack, [&](uint64_t back) { return cubin->FunctionAt(back - 1) == cubin->FunctionAt(pc); });
  return caller == stack.end() ? std::vector<uint64_t>() : std::vector(caller + 1, stack.end());
}

Culprit Blame(GpuState& gpu, const Warp& warp, Fault::Kind kind) {
  const std::vector<Lane> active = ActiveLanes(warp);
  Culprit culprit{.lane = active.front(), .evidence = "the GPU names only the warp for this fault"};
  if (IsRaisedByCode(warp, kind)) {
    // Under a predicate, a trap stops the lanes that it does not apply to as well.
    const absl::StatusOr<CodePlace> trap = gpu.CodeAt(InstructionBefore(gpu, culprit.lane.pc));
    if (active.size() == 1 || kind == Fault::ASSERT ||
        (trap.ok() && !(*trap->code)[trap->position].guard)) {
      culprit.certainty = kExact;
      culprit.evidence = active.size() == 1
                             ? "it stopped itself"
                             : absl::StrCat("it stopped itself, with ",
                                            Count(active.size() - 1, "other"), " of its warp");
    }
  } else if (warp.error_pc && gpu.CubinAt(*warp.error_pc) != nullptr && IsAboutAnAddress(kind)) {
    culprit = FindCulprit(gpu, warp, kind);
  }
  const v1::Dim3& size = warp.launch->block_size();
  if (culprit.certainty != kExact && size.x() == 1 && size.y() == 1 && size.z() == 1) {
    culprit.certainty = kExact;
    culprit.evidence = "it is its block's only thread";
  }
  return culprit;
}

void AddThread(const Warp& warp, const Culprit& culprit, Fault& fault) {
  *fault.mutable_block() = warp.block.ToProto();
  *fault.mutable_thread() = culprit.lane.thread.ToProto();
  *fault.mutable_warp_first_thread() = warp.lanes.front().thread.ToProto();
  *fault.mutable_warp_last_thread() = warp.lanes.back().thread.ToProto();
  fault.set_thread_is_exact(culprit.certainty == kExact);
  fault.set_thread_is_likely(culprit.certainty == kLikely);
  fault.set_thread_evidence(culprit.evidence);
  if (culprit.access) *fault.mutable_access() = *culprit.access;
}

void AddPlace(GpuState& gpu, uint64_t pc, const std::vector<uint64_t>& callers,
              const SourceFinder& sources, v1::Explanation& explanation) {
  Fault& fault = *explanation.mutable_fault();
  const std::vector<v1::Frame> frames = CallChain(gpu, pc, callers);
  fault.mutable_frames()->Add(frames.begin(), frames.end());
  if (fault.kernel().empty()) fault.set_kernel(frames.back().function());
  // The driver cannot always unwind optimised code.
  if (frames.back().function() != fault.kernel()) fault.add_frames()->set_function(fault.kernel());
  const v1::Frame& frame = UsersFrame(frames);
  if (!frame.has_location()) {
    if (!frame.function().empty()) explanation.add_notes(NoLinesNoteFor(fault.kernel()));
    return;
  }
  *fault.mutable_location() = frame.location();
  Cubin* const cubin = gpu.CubinAt(std::stoull(frame.pc(), nullptr, 16));
  const LineTable::File* const built = cubin->FindSourceFile(frame.location().file());
  if (const auto excerpt =
          sources.Excerpt(frame.location(), built != nullptr ? *built : LineTable::File())) {
    *fault.mutable_source() = *excerpt;
  }
}

void AddInstruction(GpuState& gpu, uint64_t pc, v1::Explanation& explanation) {
  Fault& fault = *explanation.mutable_fault();
  const absl::StatusOr<std::string> instruction = InstructionAt(gpu, pc);
  if (!instruction.ok()) {
    explanation.add_notes(
        absl::StrCat(instruction.status().message(),
                     ". It gives the instruction, and with that the thread. It is in the "
                     "CUDA toolkit, and in the package cuda-nvdisasm."));
    return;
  }
  fault.set_instruction(*instruction);
  // R1 is the stack pointer. An optimised build does not check it, and just runs off the end.
  const std::vector<sass::MemoryUse> uses = sass::Instruction::Parse(*instruction).memory;
  if (fault.kind() == Fault::OUT_OF_RANGE_ADDRESS && !uses.empty() &&
      uses[0].space == Space::kLocal && uses[0].terms.size() == 1 &&
      uses[0].terms[0].low.Name() == "R1") {
    const Exception overflow = Classify({.exception = 2});
    fault.set_kind(overflow.kind);
    fault.set_description(overflow.description);
  }
}

}  // namespace

Fault FaultOfError(uint32_t result) {
  // From CUresult to CUDBGException_t.
  const std::map<uint32_t, uint32_t> exceptions = {{700, 1}, {710, 12}, {714, 9}, {715, 4},
                                                   {716, 6}, {717, 7},  {718, 8}};
  Exception exception = {Fault::OTHER, "A kernel failed, or ran past the GPU's timeout."};
  if (exceptions.contains(result)) exception = Classify({.exception = exceptions.at(result)});
  Fault fault;
  fault.set_kind(exception.kind);
  fault.set_description(
      absl::StrCat(exception.description, " A CUDA call returned error ", result, "."));
  fault.set_thread_evidence("the driver took no dump of it");
  return fault;
}

std::vector<v1::Frame> CallChain(GpuState& gpu, uint64_t pc,
                                 const std::vector<uint64_t>& return_addresses) {
  std::vector<v1::Frame> chain;
  const auto add = [&](uint64_t address) {
    Cubin* const cubin = gpu.CubinAt(address);
    for (v1::Frame& frame :
         cubin != nullptr ? cubin->FramesAt(address) : std::vector<v1::Frame>(1)) {
      frame.set_pc(Hex(address));
      chain.push_back(frame);
    }
  };
  add(pc);
  for (const uint64_t back : return_addresses) {
    // The driver cannot always unwind optimised code, and then gives zero.
    if (back != 0) add(InstructionBefore(gpu, back));
  }
  return chain;
}

const char* NoLinesNoteFor(const std::string& kernel) {
  static const LazyRE2 kLibraries = {
      R"(^(?:void )?(?:at::|c10::|cudnn|cublas|nccl|nvjet_|sm\d+_xmma_|cutlass_\d|cutlass::Kernel2?<cutlass_|)"
      R"((?:maxwell|volta|turing|ampere)_\w*(?:gemm|cudnn)|cv::cuda::))"};
  return RE2::PartialMatch(kernel, *kLibraries) ? kLibraryKernelNote : kNoLinesNote;
}

bool IsLibraryFile(const std::string& file) {
  static const LazyRE2 kHeaders = {
      R"(/(?:targets/[^/]+|cuda[^/]*|nvidia/[^/]+|usr|usr/local|usr/[^/]+-linux-[^/]+|opt/ros/[^/]+)/include/|)"
      R"(/include/(?:c\+\+/|crt/|cuda_runtime)|/Eigen/src/|/libstdc\+\+-v3/)",
      RE2::Latin1};
  // As the C library's debug information names them.
  static const LazyRE2 kLibc = {
      R"(^(?:(?:\.\.?/)+|/build/glibc[^/]*/glibc[^/]*/)(?:assert|csu|debug|elf|io|libio|malloc|misc|nptl|posix|)"
      R"(signal|stdio-common|stdlib|string|sysdeps|time)/.*\.[chS]$)",
      RE2::Latin1};
  return RE2::PartialMatch(file, *kHeaders) || RE2::PartialMatch(file, *kLibc);
}

bool IsHelper(const v1::Frame& frame) {
  if (frame.has_location()) return IsLibraryFile(frame.location().file());
  return frame.function().empty() || absl::StartsWith(frame.function(), "__");
}

const v1::Frame& UsersFrame(const std::vector<v1::Frame>& frames) {
  auto found = std::ranges::find_if_not(frames, IsHelper);
  if (found == frames.end()) found = std::ranges::find_if(frames, &v1::Frame::has_location);
  return found == frames.end() ? frames.front() : *found;
}

void ExplainFault(GpuState& gpu, const std::vector<Warp>& faulted, const SourceFinder& sources,
                  v1::Explanation& explanation) {
  const Warp* warp = &faulted.front();
  const Exception exception = Classify(*warp);
  Fault& fault = *explanation.mutable_fault();
  fault.set_kind(exception.kind);
  fault.set_description(exception.description);
  uint64_t pc = warp->error_pc.value_or(0);
  std::vector<uint64_t> callers;
  if (warp->lanes.empty()) {
    fault.set_thread_evidence(
        "the warp ended before the GPU stopped; compute-sanitizer would name the thread");
  } else {
    Culprit culprit = Blame(gpu, *warp, exception.kind);
    for (const Warp& other : faulted) {
      if (culprit.certainty == kExact) break;
      if (&other == warp) continue;
      if (const Culprit next = Blame(gpu, other, exception.kind);
          next.certainty > culprit.certainty) {
        culprit = next;
        warp = &other;
      }
    }
    AddThread(*warp, culprit, fault);
    if (!warp->error_pc) pc = culprit.lane.pc;
    if (IsRaisedByCode(*warp, exception.kind)) {
      pc = InstructionBefore(gpu, pc);
    } else if (!warp->error_pc) {
      explanation.add_notes(
          "The GPU does not say which instruction faulted. This is where the warp stopped, at or "
          "after it.");
    }
    callers = CallersOfFault(gpu, *warp, culprit.lane, pc);
  }
  if (warp->launch != nullptr) {
    fault.set_kernel(warp->launch->kernel());
    *fault.mutable_grid_size() = warp->launch->grid_size();
    *fault.mutable_block_size() = warp->launch->block_size();
  }
  if (pc == 0 && warp->lanes.empty()) return;
  AddPlace(gpu, pc, callers, sources, explanation);
  AddInstruction(gpu, pc, explanation);
}

}  // namespace jdbg::faults

#ifndef JDBG_CLIENT_LIB_FAULTS_FAULT_EXPLAINER_H_
#define JDBG_CLIENT_LIB_FAULTS_FAULT_EXPLAINER_H_

#include "client/lib/faults/gpu_state.h"
#include "client/lib/faults/source_finder.h"

namespace jdbg::faults {

// `faulted` has warps that faulted in one way, lowest first, or one without lanes if all have
// ended. This fills in the fault and its notes, from the first warp whose culprit can be shown.
void ExplainFault(GpuState& gpu, const std::vector<Warp>& faulted, const SourceFinder& sources,
                  v1::Explanation& explanation);

// With no dump: what the error of a CUDA call says.
v1::Fault FaultOfError(uint32_t result);

// The frames at `pc`, then those of its callers.
std::vector<v1::Frame> CallChain(GpuState& gpu, uint64_t pc,
                                 const std::vector<uint64_t>& return_addresses);

// It is CUDA's, the system's, or of a library that is installed or is all headers.
bool IsLibraryFile(const std::string& file);
// It is in such a file, or is a helper of the compiler's.
bool IsHelper(const v1::Frame& frame);
// The innermost that is no helper, if there is one. `frames` is not empty.
const v1::Frame& UsersFrame(const std::vector<v1::Frame>& frames);

inline constexpr const char* kNoLinesNote =
    "The kernel has no line information. Add -lineinfo to nvcc's flags, which costs no speed, or "
    "-G to see variables too.";
inline constexpr const char* kLibraryKernelNote =
    "The kernel is a library's, and has no lines. The cause is most likely in what the call was "
    "given: check its pointers, sizes and indices.";
// One of those two, by the kernel's name.
const char* NoLinesNoteFor(const std::string& kernel);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_FAULT_EXPLAINER_H_

#ifndef JDBG_CLIENT_LIB_FAULTS_DUMP_EXPLAINER_H_
#define JDBG_CLIENT_LIB_FAULTS_DUMP_EXPLAINER_H_

#include "client/lib/faults/dump_state.h"
#include "client/lib/faults/source_finder.h"

namespace jdbg::faults {

// With this note, an explanation that has no fault does not say that there was none.
inline constexpr const char* kUnrecordedFaultNote =
    "This driver's dumps do not show the fault of a warp that has already ended. If the program "
    "faulted, `jdbg run --sanitize memcheck` finds where.";

// Its fault, if it has one, and where all of its threads stand.
// `arguments` gets those of the kernel that faulted, or with no fault those of each kernel.
v1::Explanation ExplainDump(DumpState& dump, const SourceFinder& sources,
                            std::vector<std::string>* arguments = nullptr);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_DUMP_EXPLAINER_H_

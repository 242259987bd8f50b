#ifndef JDBG_CLIENT_LIB_FAULTS_DUMP_EXPLAINER_H_
#define JDBG_CLIENT_LIB_FAULTS_DUMP_EXPLAINER_H_

#include "client/lib/faults/dump_state.h"
#include "client/lib/faults/source_finder.h"

namespace jdbg::faults {

// Its fault, if it has one, and where all of its threads stand.
v1::Explanation ExplainDump(DumpState& dump, const SourceFinder& sources);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_DUMP_EXPLAINER_H_

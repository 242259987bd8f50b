#ifndef JDBG_AGENT_CAPTURE_SURROUNDINGS_H_
#define JDBG_AGENT_CAPTURE_SURROUNDINGS_H_

// What else there is to know at the time of an unattended crash.

#include "agent/platform/system.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::agent {

// Each adds what it can read.

// Its last lines. With a GPU fault in `evidence`, the recent ones that report it count as its
// errors.
void AddKernelLog(const System& system, v1::Evidence& evidence);
void AddJournal(const System& system, const v1::Capture& capture, v1::Evidence& evidence);
// What it is, and its temperatures and clocks.
void AddBoard(const System& system, v1::Evidence& evidence);

// Whether the kernel's log has just told of a kill for lack of memory.
bool ShowsMemoryKill(const v1::Evidence& evidence);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_CAPTURE_SURROUNDINGS_H_

#ifndef JDBG_RECORDER_PRELOAD_FINDINGS_H_
#define JDBG_RECORDER_PRELOAD_FINDINGS_H_

#include "recorder/preload/recording.h"

namespace jdbg::recorder {

// Ends the process, as a fault would. Under a debugger it stops there, and may return.
void ReportFinding(Recording& recording, const Finding& finding);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_FINDINGS_H_

#ifndef JDBG_RECORDER_PRELOAD_LAUNCH_STOP_H_
#define JDBG_RECORDER_PRELOAD_LAUNCH_STOP_H_

#include "recorder/format.h"

namespace jdbg::recorder {

// Before the driver has the launch of this number. See recorder/launch_stop_format.h.
void StopIfAsked(const RecordingFile& file, uint64_t number);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_LAUNCH_STOP_H_

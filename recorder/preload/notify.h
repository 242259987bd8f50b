#ifndef JDBG_RECORDER_PRELOAD_NOTIFY_H_
#define JDBG_RECORDER_PRELOAD_NOTIFY_H_

#include "recorder/notice.h"

namespace jdbg::recorder {

// Returns whether an agent listens, or can be started. Under a debugger none does.
bool FindAgent();

// They return when the agent has looked at this thread. Both are safe in a signal handler.
void Notify(Notice::Kind kind, const siginfo_t& signal, const mcontext_t& context);
void NotifyFromHere(Notice::Kind kind);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_NOTIFY_H_

#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_JOB_EVENTS_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_JOB_EVENTS_H_

#include <stop_token>

#include "client/frontends/editor/text_stream.h"
#include "client/lib/job/job.h"

namespace jdbg::editor {

// A job whose messages, tool output and progress become events. `stop` cancels it.
Job MakeJobWithEvents(const EventSink& sink, const std::stop_source& stop);

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_JOB_EVENTS_H_

#ifndef JDBG_CLIENT_FRONTENDS_TERMINAL_MESSAGES_H_
#define JDBG_CLIENT_FRONTENDS_TERMINAL_MESSAGES_H_

// jdbg's own words. They go to standard error, so that standard output holds only results.

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "client/lib/job/job.h"

namespace jdbg {

void Tell(absl::string_view message);
void Warn(absl::string_view message);
void ReportError(const absl::Status& error);

// Shows a job's messages, tools and progress on standard error, and asks there if a person can
// answer.
JobReporter TerminalReporter();

}  // namespace jdbg

#endif  // JDBG_CLIENT_FRONTENDS_TERMINAL_MESSAGES_H_

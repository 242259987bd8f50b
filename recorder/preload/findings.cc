#include "recorder/preload/findings.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "recorder/preload/host_process.h"
#include "recorder/preload/notify.h"

namespace jdbg::recorder {

void ReportFinding(Recording& recording, const Finding& finding) {
  constexpr int kExitGpuFault = 123;
  static constinit pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  const Lock lock(mutex);
  recording.checks().finding = finding;
  std::fflush(stdout);
  if (FindAgent()) {
    NotifyFromHere(Notice::Kind::kGpuFault);
  } else if (IsDebugged()) {
    raise(SIGTRAP);
    recording.checks().finding = {};
    return;
  } else {
    std::fputs("jdbg: a check has found a GPU bug in a process that is not being debugged\n",
               stderr);
  }
  _exit(kExitGpuFault);
}

}  // namespace jdbg::recorder

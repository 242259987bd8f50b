#ifndef JDBG_RECORDER_PRELOAD_CAPTURE_H_
#define JDBG_RECORDER_PRELOAD_CAPTURE_H_

// The recorder's part in unattended capture. Whatever is missing, the program runs as it would
// alone.

#include <sys/types.h>

#include "recorder/notice.h"
#include "recorder/preload/host_process.h"

namespace jdbg::recorder {

// Returns whether the library lies in a folder of `jdbg capture`. If so, it has the driver dump.
bool BeginCapture();

// Where a recording of this name goes. It removes those of processes that have ended.
ShortPath PathOfRecording(const char* name);

// Whether the driver has dumped this process, and no collector has taken that yet.
bool HasUncollectedDump();

// A collector for one notice. It is safe in a signal handler.
class Collector {
 public:
  explicit Collector(Notice::Kind kind);
  // Waits until it is done.
  ~Collector();

  // Negative if there is nothing to collect, or no way to.
  int connection() const { return connection_; }

 private:
  int connection_ = -1;
  pid_t pid_ = -1;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_CAPTURE_H_

#ifndef JDBG_CLIENT_LIB_RUN_PROGRAM_IO_H_
#define JDBG_CLIENT_LIB_RUN_PROGRAM_IO_H_

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "client/lib/target/remote_session.h"

namespace jdbg {

// A front end's side of a program that runs on the board: where its output goes, and where its
// input and signals come from. By default it gets neither.
class ProgramIo {
 public:
  virtual ~ProgramIo() = default;

  // Called on the session's thread, and may wait. Returns zero, or an errno that ends the program.
  virtual int Write(v1::Stream stream, absl::string_view data) = 0;

  // For a program with a terminal: whether each key is to go there as it is.
  virtual void PassKeys(bool /*passes*/) {}

  // The program has started. `session` lasts until Disconnect.
  virtual void Connect(RemoteSession& session, bool /*catches_faults*/) {
    session.CloseInput(v1::STREAM_PROGRAM_INPUT);
  }
  // Returns whether the user has asked the program to stop meanwhile.
  virtual bool Disconnect() { return false; }

  // Has the next run get the same input again.
  virtual absl::Status Rewind() { return absl::OkStatus(); }
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_PROGRAM_IO_H_

#ifndef JDBG_AGENT_FAULTS_SANITIZER_H_
#define JDBG_AGENT_FAULTS_SANITIZER_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "agent/platform/system.h"
#include "jdbg/v1/sessions.pb.h"

namespace jdbg::agent {

// compute-sanitizer, or else cuda-memcheck, with the options for the tool that this copy knows, and
// then the user's.
absl::StatusOr<std::vector<std::string>> FindSanitizer(const System& system,
                                                       const Environment& environment,
                                                       const v1::StartSession::Catch& wanted);

// One program under a sanitizer. A sanitizer's exit code hides a signal, and even the failure of a
// program that made no CUDA call. So a shell between the two writes down how the program ended.
class SanitizedRun {
 public:
  // Its files go into `folder`.
  explicit SanitizedRun(Path folder) : folder_(std::move(folder)) {}

  // `recorder` is the library for the program to load, and may be empty.
  absl::Status Wrap(std::vector<std::string> sanitizer, const Path& recorder, Command& command);

  // Whether initcheck has long been past its limit of reports. It then reports nothing more, yet
  // takes minutes over each kernel that reads an unset buffer.
  bool IsPastItsLimit();

  // Adds the log, and makes the outcome the program's own.
  void Finish(v1::Exit& exit, v1::Evidence& evidence) const;

 private:
  const Path folder_;
  bool has_initcheck_limit_ = false;
  off_t log_size_ = 0;
  absl::Time end_ = absl::InfiniteFuture();
  bool was_ended_ = false;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_SANITIZER_H_

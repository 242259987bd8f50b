#ifndef JDBG_AGENT_FAULTS_CRASH_STORE_H_
#define JDBG_AGENT_FAULTS_CRASH_STORE_H_

#include <string>
#include <vector>

#include "base/temp_folder.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::agent {

inline constexpr const char* kEvidenceExtension = ".evidence";
inline constexpr const char* kOutOfMemory = "was killed for lack of memory";
std::string NewRecordName();

// One run's share of the board's folder of dumps. Its files are NAME.*, and the last to be
// written, NAME.evidence, is an Evidence that names the others.
class CrashStore {
 public:
  // The store takes at most this, unless the last run's files take more.
  static constexpr uint64_t kQuotaBytes = uint64_t{512} << 20;

  explicit CrashStore(Path folder);

  // For files that are being written. An error if the disk has no room for it.
  absl::StatusOr<Path> work_folder() const;

  // Compresses a file into the store. Returns where it is, or nothing and adds a note.
  std::string Keep(const Path& file, const char* extension, v1::Evidence& evidence);
  // Gives it its name and time.
  void Commit(v1::Evidence& whole);

 private:
  Path NewFile(const char* extension);

  const Path folder_;
  Fd lock_;
  const absl::StatusOr<TempFolder> work_;
  std::string stem_;
  size_t kept_ = 0;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_CRASH_STORE_H_

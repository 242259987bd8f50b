#ifndef JDBG_AGENT_CAPTURE_CAPTURE_FOLDER_H_
#define JDBG_AGENT_CAPTURE_CAPTURE_FOLDER_H_

#include <sys/types.h>

#include <vector>

#include "agent/platform/system.h"
#include "jdbg/v1/faults.pb.h"
#include "recorder/capture_format.h"

namespace jdbg::agent {

struct Account {
  uid_t user = 0;
  gid_t group = 0;
};

// All that one armed service has on the board: copies of the recorder and the agent, so that no
// upgrade touches it; a spool, which is the service's; and the records, which are their owner's.
class CaptureFolder {
 public:
  // Of a system's service. Only root can change them.
  static constexpr const char* kSystemFolders = "/var/lib/jdbg-capture";
  static Path UserFolders(const Path& agent_home) { return agent_home / "capture"; }
  // Those whose records are this user's.
  static std::vector<CaptureFolder> List(const System& system, const Path& agent_home, uid_t owner);

  explicit CaptureFolder(Path path) : path_(std::move(path)) {}

  const Path& path() const { return path_; }
  Path agent() const { return path_ / recorder::kCollectorName; }
  Path spool() const { return path_ / recorder::kSpoolName; }
  Path records() const { return path_ / "records"; }
  // For systemd's EnvironmentFile.
  Path variables() const { return path_ / "variables"; }
  // Those of the service's processes, which are in memory. The latest first.
  std::vector<Path> ListRecordings() const;

  absl::StatusOr<v1::Capture> Read() const;
  // Makes it, or brings it up to date. The records stay.
  absl::Status Install(const v1::Capture& capture, const Environment& dump_variables,
                       const Account& service, const Account& owner) const;

 private:
  Path settings() const { return path_ / "capture.json"; }

  Path path_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_CAPTURE_CAPTURE_FOLDER_H_

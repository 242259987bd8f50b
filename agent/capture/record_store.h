#ifndef JDBG_AGENT_CAPTURE_RECORD_STORE_H_
#define JDBG_AGENT_CAPTURE_RECORD_STORE_H_

#include <string>
#include <vector>

#include "base/files.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::agent {

// A folder of records, each in the form that CrashStore writes.
//
// In a crash loop it keeps, for each signature, the first record, the latest, and the latest two
// that have a dump. The count of a record that goes is added to the latest.
class RecordStore {
 public:
  static constexpr uint64_t kQuotaBytes = uint64_t{256} << 20;
  static constexpr size_t kMaxRecords = 64;

  explicit RecordStore(Path folder) : folder_(std::move(folder)) {}

  // The oldest first. Their paths lead into this folder, and are empty for a file that is gone.
  std::vector<v1::Evidence> List() const;
  void Remove(const std::string& record) const;

  // False in a crash loop, to spare the flash, and when the disk is nearly full.
  bool WantsDump(const std::string& signature) const;
  // The paths in `evidence` name compressed files, which are copied.
  absl::Status Add(v1::Evidence evidence) const;
  // Adds it as it is, and removes nothing.
  absl::Status Copy(v1::Evidence evidence) const;
  absl::Status Update(const v1::Evidence& evidence) const;

 private:
  void Thin(std::vector<v1::Evidence> records) const;

  const Path folder_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_CAPTURE_RECORD_STORE_H_

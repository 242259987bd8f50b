#ifndef JDBG_CLIENT_LIB_CI_SUITE_FOLDER_H_
#define JDBG_CLIENT_LIB_CI_SUITE_FOLDER_H_

#include <google/protobuf/message_lite.h>

#include <optional>
#include <string>
#include <utility>

#include "base/files.h"
#include "client/lib/job/job.h"
#include "jdbg/suite/suite.pb.h"

namespace jdbg::ci {

// The files by which `jdbg test` and its runs work together. Each is replaced whole, so any process
// may read at any time. Tests count from 1.
class SuiteFolder {
 public:
  static SuiteFolder Of(const Path& project_root) {
    return SuiteFolder(project_root / ".jdbg/test");
  }
  explicit SuiteFolder(Path folder) : folder_(std::move(folder)) {}

  // Waits for any other `jdbg test` of this checkout, and empties the folder. Returns the lock.
  absl::StatusOr<Fd> Begin(const Job& job) const;

  const Path& path() const { return folder_; }
  // It has another content in each run.
  Path marker() const { return folder_ / "marker"; }
  // CMake's cross-compiling emulator.
  Path emulator() const { return folder_ / "emulator"; }
  Path plan() const { return folder_ / "plan"; }
  Path TestFile(uint32_t number) const { return Numbered("test", number); }
  Path OutcomeFile(uint32_t number, uint32_t run) const {
    return Numbered("outcome." + std::to_string(number), run);
  }
  Path GroupFile(uint32_t number) const { return Numbered("group", number); }
  // It is there once the board can run tests.
  Path BoardFile(const std::string& target) const { return folder_ / ("board." + target); }
  // Whoever runs a test there locks one of these.
  Path SlotFile(const std::string& target, uint32_t slot) const {
    return Numbered("slot." + target, slot);
  }

  // Returns once no test is running.
  void AwaitSlots() const;

  // The first cause stays.
  void MarkLost(const std::string& target, absl::string_view cause) const;
  std::optional<std::string> WhyLost(const std::string& target) const;

 private:
  Path Numbered(const std::string& kind, uint32_t number) const {
    return folder_ / (kind + "." + std::to_string(number));
  }

  Path folder_;
};

inline absl::Status Save(const google::protobuf::MessageLite& message, const Path& file) {
  return ReplaceFile(file, message.SerializeAsString(), S_IRUSR | S_IWUSR);
}

template <typename Message>
absl::StatusOr<Message> Load(const Path& file) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  if (Message message; message.ParseFromString(bytes)) return message;
  return absl::DataLossError(file.string() + " is damaged\nRun `jdbg test` again.");
}

}  // namespace jdbg::ci

#endif  // JDBG_CLIENT_LIB_CI_SUITE_FOLDER_H_

#ifndef JDBG_CLIENT_DEBUG_COMMANDS_SOURCE_VIEW_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_SOURCE_VIEW_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/debug/control/output.h"
#include "client/debug/inspect/sources.h"
#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

// Shows source from the host's files, and remembers the place for the next `list`.
class SourceView {
 public:
  SourceView(Sources& sources, mi::Channel& channel, Output& output)
      : sources_(sources), channel_(channel), output_(output) {}

  void ShowLine(const SourceLine& line);

  // These take what gdb's commands of the same names take.
  absl::Status List(const std::string& arguments);
  absl::Status Search(const std::string& pattern, bool backwards);
  void SetListSize(int lines);

  // The host's file and the line for `location`, or for the current place if that is empty.
  absl::StatusOr<SourceLocation> FindOnHost(const std::string& location);

  // The next `list` begins at the frame that has the focus.
  void ForgetPlace() {
    place_.reset();
    current_line_ = {};
  }

 private:
  // The lines that were shown last. A single line from a stop is listed around, not after.
  struct Place {
    std::string file;
    int first = 0;
    int last = 0;
    bool was_listed = false;
  };

  absl::StatusOr<Place> CurrentPlace();
  absl::StatusOr<SourceLocation> Resolve(const std::string& location);
  absl::StatusOr<Path> FindFile(const std::string& file);
  absl::StatusOr<std::vector<std::string>> ReadLines(const std::string& file);
  absl::Status ShowAround(const SourceLocation& centre);
  absl::Status ShowRange(const std::string& file, int first, int last);
  void Print(const std::string& address, int number, const std::string& text, bool is_current);

  Sources& sources_;
  mi::Channel& channel_;
  Output& output_;
  int list_size_ = 10;
  std::optional<Place> place_;
  SourceLocation current_line_;
  bool has_explained_missing_file_ = false;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_SOURCE_VIEW_H_

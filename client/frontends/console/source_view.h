#ifndef JDBG_CLIENT_FRONTENDS_CONSOLE_SOURCE_VIEW_H_
#define JDBG_CLIENT_FRONTENDS_CONSOLE_SOURCE_VIEW_H_

#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/debug/debugger.h"
#include "client/frontends/console/printer.h"
#include "client/lib/symbols/source_map.h"

namespace jdbg::console {

// Shows source from the host's files, and remembers the place for the next `list`. Thread-safe.
class SourceView {
 public:
  SourceView(SourceMap map, Printer& printer) : printer_(printer), map_(std::move(map)) {}

  void ShowLine(const debug::SourceLine& line);

  // These take what gdb's commands of the same names take.
  absl::Status List(debug::Debugger& debugger, const std::string& arguments);
  absl::Status Search(debug::Debugger& debugger, const std::string& pattern, bool backwards);
  void SetListSize(int lines);

  // The host's file and the line for `location`, or for the current place if that is empty.
  absl::StatusOr<debug::SourceLocation> FindOnHost(debug::Debugger& debugger,
                                                   const std::string& location);

  SourceMap map();
  void AddRoot(const Path& root);
  void AddSubstitution(const Path& from, const Path& to);

 private:
  // The lines that were shown last. A single line from a stop is listed around, not after.
  struct Place {
    std::string file;
    int first = 0;
    int last = 0;
    bool was_listed = false;
  };

  absl::StatusOr<Place> CurrentPlace(debug::Debugger& debugger);
  absl::StatusOr<debug::SourceLocation> Resolve(debug::Debugger& debugger,
                                                const std::string& location);
  absl::StatusOr<Path> FindFile(const std::string& file);
  absl::StatusOr<std::vector<std::string>> ReadLines(const std::string& file);
  absl::Status ShowAround(const debug::SourceLocation& centre);
  absl::Status ShowRange(const std::string& file, int first, int last);
  void Print(const std::string& address, int number, const std::string& text, bool is_current);

  Printer& printer_;
  // Only the thread that runs commands uses it.
  int list_size_ = 10;

  std::mutex mutex_;
  SourceMap map_;
  std::optional<Place> place_;
  debug::SourceLocation current_line_;
  bool has_explained_missing_file_ = false;
};

}  // namespace jdbg::console

#endif  // JDBG_CLIENT_FRONTENDS_CONSOLE_SOURCE_VIEW_H_

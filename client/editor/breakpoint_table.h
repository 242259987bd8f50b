#ifndef JDBG_CLIENT_EDITOR_BREAKPOINT_TABLE_H_
#define JDBG_CLIENT_EDITOR_BREAKPOINT_TABLE_H_

#include <map>
#include <string>
#include <vector>

#include "client/debug/debugger.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::editor {

// An editor names all the breakpoints of a file at once. This makes the debugger's match, and
// leaves alone those that have not changed. For one thread at a time.
class BreakpointTable {
 public:
  static constexpr int kMaxPerFile = 1000;

  BreakpointTable(debug::Debugger& debugger, std::vector<Path> source_roots)
      : debugger_(debugger), source_roots_(std::move(source_roots)) {}

  absl::StatusOr<v1::SetBreakpointsResponse> Replace(const v1::SetBreakpointsRequest& request);
  // Those that are no longer as they were last reported.
  std::vector<v1::Breakpoint> TakeChanges();
  // Empty for one that stops.
  std::string LogMessageOf(int number) const;

 private:
  using Wanted = v1::SetBreakpointsRequest::Wanted;

  struct Entry {
    Wanted wanted;
    v1::Breakpoint reported;
  };

  // `file` is from NameInBuild, or empty for a function.
  absl::Status Insert(const std::string& file, Entry& entry);
  absl::StatusOr<std::string> NameInBuild(const Path& file);
  v1::Breakpoint Describe(const Entry& entry) const;

  debug::Debugger& debugger_;
  const std::vector<Path> source_roots_;
  std::map<std::string, std::vector<Entry>> files_;
};

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_EDITOR_BREAKPOINT_TABLE_H_

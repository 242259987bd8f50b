#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_BREAKPOINT_TABLE_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_BREAKPOINT_TABLE_H_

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

  struct Hits {
    std::vector<std::string> log_messages;
    // Of a breakpoint that is no log point, or zero.
    int stopper = 0;
  };
  // The debugger names one breakpoint for a stop, though several may share its address.
  Hits TakeHits(int named);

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

  std::string LogMessageOf(int number) const;

  debug::Debugger& debugger_;
  const std::vector<Path> source_roots_;
  std::map<std::string, std::vector<Entry>> files_;
  // As of the last stop, by number.
  std::map<int, int> hits_;
};

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_BREAKPOINT_TABLE_H_

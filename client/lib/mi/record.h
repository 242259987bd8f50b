#ifndef JDBG_CLIENT_LIB_MI_RECORD_H_
#define JDBG_CLIENT_LIB_MI_RECORD_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace jdbg::mi {

// A string, a tuple or a list. Items keep their order, because gdb repeats names within a tuple,
// and may have no name, because it also mixes bare values in with named ones.
struct Value {
  // The first item with this name, or an empty value, so that look-ups can be chained.
  const Value& operator[](absl::string_view item_name) const;
  bool Has(absl::string_view item_name) const { return !(*this)[item_name].name.empty(); }
  std::optional<int> AsInt() const;

  std::string name;
  std::string text;
  std::vector<Value> items;
};

// One line of the debugger's output.
struct Record {
  enum class Kind {
    kResult,   // ^done, ^running, ^error, ^exit
    kExec,     // *stopped, *running
    kStatus,   // +download
    kNotify,   // =breakpoint-created
    kConsole,  // ~"text"
    kTarget,   // @"text"
    kLog,      // &"text"
    kPrompt,   // (gdb)
    kRaw,      // Not MI: a library or a child of the debugger wrote to its output.
  };

  bool Is(Kind other_kind, absl::string_view other_name) const {
    return kind == other_kind && name == other_name;
  }

  Kind kind = Kind::kRaw;
  std::optional<uint64_t> token;
  // "done", "stopped" and so on.
  std::string name;
  Value results;
  // Of a stream record or a raw line. Bytes, not necessarily UTF-8.
  std::string text;
};

// An MI string that the debugger reads back as exactly `text`.
std::string Quote(absl::string_view text);

std::string EvaluationRequest(absl::string_view expression);

// The MI request that runs one console command.
std::string ConsoleRequest(absl::string_view command);

}  // namespace jdbg::mi

#endif  // JDBG_CLIENT_LIB_MI_RECORD_H_

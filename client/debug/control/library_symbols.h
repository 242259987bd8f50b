#ifndef JDBG_CLIENT_DEBUG_CONTROL_LIBRARY_SYMBOLS_H_
#define JDBG_CLIENT_DEBUG_CONTROL_LIBRARY_SYMBOLS_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace jdbg::debug {

class Core;

// Puts off reading the symbols of large libraries, such as PyTorch's, until they are needed.
class LibrarySymbols {
 public:
  explicit LibrarySymbols(Core& core) : core_(core) {}

  void OnLoaded(const std::string& path);
  void OnExit() { unread_.clear(); }

  // Before the program starts or continues. A breakpoint may be in any library that is yet to come.
  void BeforeResume();
  // At a stop: all but the large ones.
  bool LoadSmall();
  // Those that the selected thread's backtrace has, or any thread's. They return whether they did
  // any.
  bool LoadForStack(bool of_all_threads = false);
  bool LoadAll();

  bool has_unread() const { return !unread_.empty(); }
  // Whether the debugger may have failed for lack of them.
  bool MayHaveCaused(const absl::Status& failure) const;

 private:
  bool Load(const std::vector<std::string>& paths);

  Core& core_;
  std::optional<bool> is_worth_it_;
  bool is_putting_off_ = false;
  std::set<std::string> unread_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_LIBRARY_SYMBOLS_H_

#ifndef JDBG_TESTS_SUPPORT_TERMINAL_H_
#define JDBG_TESTS_SUPPORT_TERMINAL_H_

#include <optional>
#include <string>

#include "base/subprocess.h"

namespace jdbg::test {

// A command on a terminal of 30 by 100, driven as a person would.
class Terminal {
 public:
  explicit Terminal(Command command);

  pid_t pid() const { return process_->pid(); }
  void Type(const std::string& keys) const;
  void Resize(int rows, int columns) const;

  // Waits for output that matches and follows the previous match, and returns the pattern's group,
  // if it has one. Throws if none comes. Colours and carriage returns do not count.
  std::string Expect(const std::string& pattern);

  ExitStatus Wait();
  bool IsInLineMode() const;
  // Everything so far, as it was written.
  const std::string& raw_output() const { return raw_output_; }

 private:
  void ReadMore();

  Fd master_;
  Fd slave_;
  std::optional<Subprocess> process_;
  std::string raw_output_;
  size_t matched_up_to_ = 0;
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_TERMINAL_H_

#ifndef JDBG_CLIENT_FRONTENDS_CONSOLE_LINE_EDITOR_H_
#define JDBG_CLIENT_FRONTENDS_CONSOLE_LINE_EDITOR_H_

#include <histedit.h>

#include <atomic>
#include <cwchar>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/fd.h"
#include "base/files.h"

namespace jdbg::console {

// The prompt, on libedit: editing, history and completion, all without a round trip but for Tab.
// One thread reads lines; the methods under "From any thread" steer it.
class LineEditor {
 public:
  // Returns the whole lines that a partial one could become.
  using Completer = std::function<std::vector<std::string>(const std::string&)>;

  // `start_line` moves the cursor to the start of a fresh line, if it is not there.
  LineEditor(Path history_file, Completer complete, std::function<void()> start_line);

  // Nothing at the end of input, and Cancelled after Ctrl-C.
  absl::StatusOr<std::optional<std::string>> ReadLine(const std::string& prompt);

  // Makes `keys` the next thing typed.
  void PushInput(const std::string& keys) { pushed_ += keys; }

  // From any thread.
  void CancelLine() { Request(cancel_); }
  void Close() { Request(closed_); }
  void Resize() { Request(resize_); }
  // Erases the prompt so that something else can be printed, and draws it again afterwards.
  void MakeRoom();

 private:
  static LineEditor& From(EditLine* editor);

  void Request(std::atomic<bool>& flag);
  std::optional<char> ReadByte();
  int ReadCharacter(wchar_t& character);
  unsigned char Complete();
  void Remember(const std::string& line);

  const Path history_file_;
  const Completer complete_;
  const std::function<void()> start_line_;
  const std::unique_ptr<History, void (*)(History*)> history_;
  const std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;
  std::string prompt_;
  std::string pushed_;

  const Wakeup wakeup_;
  std::atomic<bool> reading_ = false;
  std::atomic<bool> cancel_ = false;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> resize_ = false;
  std::atomic<bool> redraw_ = false;
};

}  // namespace jdbg::console

#endif  // JDBG_CLIENT_FRONTENDS_CONSOLE_LINE_EDITOR_H_

#ifndef JDBG_CLIENT_DEBUG_CONTROL_OUTPUT_H_
#define JDBG_CLIENT_DEBUG_CONTROL_OUTPUT_H_

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/fd.h"
#include "base/files.h"
#include "client/debug/control/event_queue.h"
#include "client/debug/inspect/types.h"
#include "client/lib/job/style.h"

namespace jdbg::debug {

// How the front end shows what happens.
enum class Presentation {
  kText,    // As gdb does: each stop is text, with its source line.
  kEvents,  // It has views of its own. A command's text is that command's result.
};

// Decides what becomes of the debugger's text and of the commands'.
class Output {
 public:
  struct Options {
    Presentation presentation = Presentation::kEvents;
    Painter paint{false};
    // Locations are shown relative to this folder, if they are in it.
    Path project_root;
  };

  Output(EventQueue& events, Options options) : events_(events), options_(std::move(options)) {}

  bool shows_stops() const { return options_.presentation == Presentation::kText; }
  const Painter& paint() const { return options_.paint; }

  // From the debugger.
  void Add(Printed printed);
  // The folder that stands for the board's root is left out of its paths.
  void HideRootFolder(std::string folder) { root_folder_ = std::move(folder); }
  // Both are off at first.
  void ShowThreadEvents(bool is_on) { shows_thread_events_ = is_on; }
  void ShowDriverMessages(bool is_on) { shows_driver_messages_ = is_on; }
  // From now on, the first value that a printer would have shown gets a note.
  void NoteLackOfPython() { explains_insides_ = true; }
  void ReviewValue(const std::string& text);
  void SetSourceViewer(std::function<void(const SourceLine&)> viewer) {
    viewer_ = std::move(viewer);
  }

  // Keeps the debugger's text back, while it is not known whether its stop will be shown.
  void Hold();
  void Release();
  // Returns the warnings among it.
  std::string Drop();

  // From jdbg. `painted` is the same text with colour.
  void Show(const std::string& text, const std::string& painted);
  void Show(const std::string& text) { Show(text, text); }
  void Warn(const std::string& text);
  // Nothing for a cancellation.
  void Warn(const absl::Status& status);

  // Gathers a command's text, for kEvents.
  void BeginCapture();
  std::string EndCapture() { return std::exchange(captured_, std::nullopt).value_or(""); }

  // For `set logging`: copies the text to `file`, or with `redirect` sends it only there. A closed
  // file turns that off.
  void CopyTo(Fd file, bool redirect);

 private:
  bool IsChatter(const std::string& line) const;
  void ShowDebuggerText(const std::string& text);
  // Returns whether the text is to be shown too.
  bool Copy(const std::string& text);

  EventQueue& events_;
  const Options options_;
  std::string root_folder_;
  std::function<void(const SourceLine&)> viewer_;
  std::optional<std::vector<Printed>> held_;
  std::optional<std::string> captured_;
  std::string last_advice_;
  Fd copy_;
  bool redirects_ = false;
  bool shows_thread_events_ = false;
  bool shows_driver_messages_ = false;
  bool explains_insides_ = false;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_OUTPUT_H_

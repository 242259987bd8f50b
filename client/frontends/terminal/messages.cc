#include "client/frontends/terminal/messages.h"

#include <unistd.h>

#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/fd.h"
#include "base/log.h"
#include "client/frontends/terminal/progress_bar.h"
#include "client/frontends/terminal/tty.h"
#include "client/lib/job/style.h"

namespace jdbg {
namespace {

void Print(Style style, absl::string_view label, absl::string_view message) {
  std::ignore =
      WriteAll(STDERR_FILENO, absl::StrCat(PainterFor(STDERR_FILENO)(style, label), " ",
                                           absl::StrReplaceAll(message, {{"\n", "\n  "}}), "\n"));
}

}  // namespace

void Tell(absl::string_view message) { Print(Style::kBold, "jdbg:", message); }

void Warn(absl::string_view message) { Print(Style::kYellow, "jdbg: warning:", message); }

void ReportError(const absl::Status& error) {
  Log(kLogMessage, absl::StrCat("error: ", error.message()));
  Print(Style::kRed, "jdbg: error:", error.message());
}

JobReporter TerminalReporter() {
  JobReporter reporter{
      .on_message =
          [](JobReporter::Level level, absl::string_view message) {
            level == JobReporter::Level::kWarning ? Warn(message) : Tell(message);
          },
      .on_output = [](absl::string_view text) { std::ignore = WriteAll(STDERR_FILENO, text); },
      .on_progress = ShowProgress(),
      .tool_fd = STDERR_FILENO,
      .paint = PainterFor(STDERR_FILENO)};
  if (IsAtTerminal()) reporter.ask_yes_or_no = AskYesOrNo;
  if (isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0) {
    reporter.ask_password = [](const std::string& prompt) {
      const char* typed = getpass(prompt.c_str());
      return std::string(typed != nullptr ? typed : "");
    };
  }
  return reporter;
}

}  // namespace jdbg

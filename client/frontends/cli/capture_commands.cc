#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/terminal/messages.h"
#include "client/ops/capture.h"

namespace jdbg::cli {
namespace {

struct CaptureFlags {
  std::string name;
  bool is_users = false;
  bool has_no_systemd = false;
  std::string dump;
};

absl::StatusOr<Transport> ReachChosen(const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  return workspace.Reach(workspace.ChosenTarget());
}

std::string RestartCommand(const v1::Capture& capture) {
  return absl::StrCat(capture.kind() == v1::Capture::USER ? "systemctl --user" : "sudo systemctl",
                      " restart ", capture.name());
}

void PrintSetUp(const v1::Capture& capture) {
  const std::string& folder = capture.folder();
  std::cout << "  Variable   LD_PRELOAD=" << capture.library() << "\n  Container  -v " << folder
            << ":" << folder << " -e LD_PRELOAD=" << capture.library() << "\n  After exit "
            << folder << "/jdbg-agent capture stopped " << folder << "\n";
}

bool PrintJsonOf(const Invocation& call, const v1::Capture& capture) {
  v1::CaptureReport report;
  *report.add_captures() = capture;
  return call.PrintJson(report);
}

absl::Status CaptureEnable(const CaptureFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const Transport transport, ReachChosen(call));
  v1::Capture wanted;
  wanted.set_name(Printable(flags.name));
  wanted.set_dumps(flags.dump != "off");
  if (!flags.has_no_systemd)
    wanted.set_kind(flags.is_users ? v1::Capture::USER : v1::Capture::SYSTEM);
  ASSIGN_OR_RETURN(const v1::Capture capture, ops::EnableCapture(transport, wanted));
  for (const std::string& warning : capture.warnings()) Warn(warning);
  if (capture.dumps()) {
    Tell(
        "after it has dumped a GPU fault, the driver aborts the program\nIf the program must "
        "handle the error itself, "
        "add --dump off.");
  }
  if (PrintJsonOf(call, capture)) return absl::OkStatus();
  std::cout << "Enabled capture for " << capture.name() << " on '" << transport.target().name()
            << "'.\n";
  if (capture.kind() != v1::Capture::NO_SYSTEMD) {
    std::cout << "It begins at the service's next start. To restart it now, on the board: "
              << RestartCommand(capture) << "\n";
    return absl::OkStatus();
  }
  std::cout
      << "Restart the program with this variable. If it already has LD_PRELOAD, add this library "
         "at the end. The last line is optional, and records a kill for lack of memory.\n";
  PrintSetUp(capture);
  return absl::OkStatus();
}

absl::Status CaptureDisable(const CaptureFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const Transport transport, ReachChosen(call));
  ASSIGN_OR_RETURN(const v1::Capture capture, ops::DisableCapture(transport, flags.name));
  if (PrintJsonOf(call, capture)) return absl::OkStatus();
  std::cout << "Disabled capture for " << capture.name()
            << ". Its records stay in `jdbg crashes`.\n"
            << (capture.kind() == v1::Capture::NO_SYSTEMD
                    ? "Take the variable and the mount out of its settings."
                    : "Recording stops at its next start: " + RestartCommand(capture))
            << "\n";
  return absl::OkStatus();
}

absl::Status CaptureList(const Invocation& call) {
  ASSIGN_OR_RETURN(const Transport transport, ReachChosen(call));
  ASSIGN_OR_RETURN(const v1::CaptureReport report, ops::ListCaptures(transport));
  if (call.PrintJson(report)) return absl::OkStatus();
  if (report.captures().empty())
    Tell("you have enabled no capture on '" + transport.target().name() + "'");
  for (const v1::Capture& capture : report.captures()) {
    std::cout << Printable(capture.name()) << (capture.dumps() ? "" : "  (no GPU dumps)") << "\n";
    if (capture.kind() == v1::Capture::NO_SYSTEMD) {
      PrintSetUp(capture);
    } else {
      std::cout << "  Drop-in    " << Printable(capture.drop_in()) << "\n";
    }
  }
  return absl::OkStatus();
}

}  // namespace

void AddCaptureCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& flags = line.NewFlags<CaptureFlags>();
  CLI::App& capture =
      line.AddGroup("capture", "Record the crashes of a service while nobody is connected");
  CLI::App& enable =
      line.AddPlain(capture, "enable", "Record a service's crashes, from its next start",
                    kTarget | kJson, std::bind_front(CaptureEnable, std::cref(flags)));
  enable.add_option("UNIT", flags.name, "A service of systemd. With --no-systemd, any name")
      ->required();
  CLI::Option* const user = enable.add_flag(
      "--user", flags.is_users, "Your own service, even if the system has one of that name");
  enable
      .add_flag("--no-systemd", flags.has_no_systemd,
                "For a container or another supervisor: print the variable and the mount")
      ->excludes(user);
  AddChoice(enable, "--dump", {"small", "off"}, flags.dump,
            "With off, a GPU fault has no dump, and the program gets its error");
  CLI::App& disable =
      line.AddPlain(capture, "disable", "Stop recording, and keep the records", kTarget | kJson,
                    std::bind_front(CaptureDisable, std::cref(flags)));
  disable.add_option("UNIT", flags.name, "A name from `jdbg capture list`")->required();
  line.AddPlain(capture, "list", "List the services for which you have enabled capture",
                kTarget | kJson, CaptureList);
}

}  // namespace jdbg::cli

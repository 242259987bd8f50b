#include <CLI/CLI.hpp>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "base/text.h"
#include "client/frontends/cli/command_line.h"
#include "client/frontends/cli/commands.h"
#include "client/frontends/cli/options.h"
#include "client/frontends/terminal/messages.h"
#include "client/ops/crashes.h"

namespace jdbg::cli {
namespace {

struct CrashesFlags {
  bool lists_records = false;
  std::vector<std::string> removed;
  bool removes_all = false;
};

std::string LocalTime(const std::string& text) {
  absl::Time time;
  return absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)
             ? absl::FormatTime("%Y-%m-%d %H:%M:%S", time, absl::LocalTimeZone())
             : "an unknown time";
}

std::string FormatGroup(const v1::CrashReport::Group& group, bool lists_records) {
  std::vector<std::string> where;
  std::string records;
  for (const v1::CrashReport::Record& record : group.records()) {
    const std::string place =
        absl::StrCat(record.service().empty() ? record.program() : record.service(), " on ",
                     record.target(), record.is_on_board() ? "" : " (a copy here)");
    if (std::ranges::count(where, place) == 0) where.push_back(place);
    absl::StrAppendFormat(&records, "          %s  %s  %s%s\n", record.id(),
                          LocalTime(record.time()), place, record.has_dump() ? "" : ", no dump");
  }
  const v1::SourceLocation& location = group.location();
  return Printable(absl::StrCat(
      group.id(), "  ", group.title(),
      group.has_location()
          ? absl::StrCat(" at ", Path(location.file()).filename().string(), ":", location.line())
          : "",
      "\n          ", absl::StrJoin(where, ", "), ": ",
      group.count() == 1
          ? "once, at "
          : absl::StrCat(group.count(), " times, from ", LocalTime(group.first_time()), " to "),
      LocalTime(group.last_time()), "\n", lists_records ? records : ""));
}

absl::Status CrashesCommand(const CrashesFlags& flags, const Invocation& call) {
  ASSIGN_OR_RETURN(const ops::Workspace workspace, call.OpenWorkspace());
  const bool removes = flags.removes_all || !flags.removed.empty();
  ASSIGN_OR_RETURN(const v1::CrashReport report, removes
                                                     ? ops::RemoveCrashes(workspace, flags.removed)
                                                     : ops::ListCrashes(workspace));
  if (!call.PrintJson(report)) {
    if (report.groups().empty() && report.unreached_targets().empty())
      Tell("no crash is recorded here or on " + absl::StrJoin(ops::BoardsToAsk(workspace), ", "));
    for (const v1::CrashReport::Group& group : report.groups())
      std::cout << (removes ? "Removed " : "") << FormatGroup(group, flags.lists_records);
  }
  if (report.unreached_targets().empty()) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the crashes on ", absl::StrJoin(report.unreached_targets(), ", "), " were not ",
                   removes ? "removed" : "listed",
                   "\nTry again when you can reach it, or choose others with -t."));
}

}  // namespace

void AddCrashesCommands(CommandLine& line) {
  using enum CommandLine::Takes;
  auto& flags = line.NewFlags<CrashesFlags>();
  CLI::App& crashes =
      line.AddPlain(line.root(), "crashes",
                    "List the crashes on this machine and the board, by their place in the code",
                    kTarget | kJson, std::bind_front(CrashesCommand, std::cref(flags)));
  crashes.footer("`jdbg explain ID` and `jdbg debug --core ID` open one.\n");
  AllowSeveralTargets(crashes);
  crashes.add_flag("--records", flags.lists_records,
                   "Show each record of a group, with its own id");
  CLI::Option* const remove =
      crashes
          .add_option("--remove", flags.removed,
                      "Remove all records of these groups, on the host and on the board")
          ->type_name("ID");
  crashes.add_flag("--remove-all", flags.removes_all, "Remove all that is listed")
      ->excludes(remove);
}

}  // namespace jdbg::cli

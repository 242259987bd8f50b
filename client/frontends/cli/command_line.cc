#include "client/frontends/cli/command_line.h"

#include <CLI/CLI.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/version.h"
#include "client/frontends/gdb/drop_in.h"
#include "client/lib/project/project.h"
#include "client/lib/target/spare_link.h"

namespace jdbg::cli {
namespace {

constexpr const char* kProgramHelp =
    "A launch of jdbg.toml, a deployed name, a file here (sent if it changed; built if it is a .cu "
    "file), or :/a/path on the board";

CLI::App& AddVerb(CLI::App& parent, const char* name, const char* job, Verb verb, Arguments& out) {
  return *parent.add_subcommand(name, job)->callback([verb, &out] { out.verb = verb; });
}

void AddTargetOption(CLI::App& app, Arguments& out) {
  app.add_option("-t,--target", out.target,
                 "The board; else $JDBG_TARGET, jdbg.toml, the only one added, or local")
      ->type_name("NAME");
}

void AddJsonFlag(CLI::App& app, Arguments& out) {
  app.add_flag("--json", out.json, "Print the result as JSON");
}

// `choice` stays unset when neither form is given.
void AddChoiceFlag(CLI::App& app, const char* names, std::optional<bool>& choice,
                   const char* help) {
  app.add_flag_function(
      names, [&choice](int64_t votes) { choice = votes > 0; }, help);
}

// One value each time, so that what follows is not swallowed and brackets stay text.
void AddRepeatable(CLI::App& app, const char* name, const char* type,
                   std::vector<std::string>& values, const char* help) {
  app.add_option(name, values, help)->allow_extra_args(false)->type_name(type);
}

void AddChoice(CLI::App& app, const char* name, const std::vector<std::string>& choices,
               std::string& value, const char* help) {
  app.add_option(name, value, help)
      ->type_name(absl::StrJoin(choices, "|"))
      ->check(CLI::IsMember(choices).description(""));
}

void AddSourceRoots(CLI::App& app, Arguments& out) {
  AddRepeatable(app, "--source-root", "FOLDER", out.source_roots,
                "Look for source files and unstripped builds here");
}

void AddTargetVerbs(CLI::App& app, Arguments& out) {
  CLI::App& target = *app.add_subcommand("target", "Add, list and remove boards");
  target.require_subcommand(1);

  CLI::App& add = AddVerb(target, "add", "Install or upgrade the agent, and remember the board",
                          Verb::kTargetAdd, out);
  add.add_option("NAME", out.name, "What to call it")->required();
  add.add_option("ADDRESS", out.destination, "[USER@]HOST for ssh; else the known one, or NAME");
  add.add_option("--via", out.via,
                 "Reach it through this command, as in 'docker exec -i NAME'. With an ADDRESS, "
                 "the command runs there")
      ->type_name("COMMAND");
  add.add_option("-p,--port", out.port, "ssh's port")->type_name("N")->check(CLI::Range(1, 65535));
  add.add_option("-i,--identity", out.identity_file, "ssh's key")
      ->type_name("FILE")
      ->check(CLI::ExistingFile);
  add.add_option("-F,--ssh-config", out.ssh_config, "Instead of ~/.ssh/config")
      ->type_name("FILE")
      ->check(CLI::ExistingFile);
  add.add_option("--agent-home", out.agent_home,
                 "Where the agent and deploys go on the board; else ~/.jdbg/agent")
      ->type_name("FOLDER");
  add.add_flag("--no-root", out.no_root,
               "Do not use sudo to install the root service and join the GPU's groups");
  AddJsonFlag(add, out);

  AddJsonFlag(AddVerb(target, "list", "Show the boards", Verb::kTargetList, out), out);

  CLI::App& remove =
      AddVerb(target, "remove", "Remove the agent, and forget the board", Verb::kTargetRemove, out);
  remove.add_option("NAME", out.name, "As `jdbg target list` shows it")->required();
  remove.add_flag("--force", out.force, "Even if that ends running sessions");
  AddJsonFlag(remove, out);
}

void AddBuildOptions(CLI::App& app, Arguments& out) {
  AddChoice(app, "--profile", {kProfiles.begin(), kProfiles.end()}, out.profile,
            "debug stops anywhere; lineinfo is optimised, and faults have lines; else debug");
  AddChoice(app, "--build-on", {"host", "board"}, out.build_on,
            "Whose compilers to use; else the host's");
}

void AddProjectVerbs(CLI::App& app, Arguments& out) {
  CLI::App& build = AddVerb(app, "build", "Build this project, or one .cu file, for the board",
                            Verb::kBuild, out);
  build.add_option_function<std::string>(
      "FILE", [&out](const std::string& file) { out.paths = {file}; }, "A .cu file to build alone");
  CLI::App& sysroot =
      AddVerb(app, "sysroot", "Mirror the board's headers and libraries, to build against",
              Verb::kSysroot, out);
  CLI::App& deploy =
      AddVerb(app, "deploy", "Build this project and send it to the board; or send PATHs",
              Verb::kDeploy, out);
  // As a positional option, a name in brackets would be read as a list.
  deploy.allow_extras()->parse_complete_callback([&] { out.paths = deploy.remaining(); });
  deploy.footer(
      "Each further word is a PATH: a ready file or folder. One .cu file alone is built.\n");
  deploy.add_flag(
      "--force", out.force,
      "Send even what could not run there or may not fit, and replace what was edited there");
  AddChoiceFlag(deploy, "--strip,!--no-strip", out.strip,
                "Keep the host code's symbols off the board");
  deploy.add_flag("--watch", out.watch, "Deploy again whenever a file is saved");
  for (CLI::App* verb : {&build, &deploy}) AddBuildOptions(*verb, out);
  for (CLI::App* verb : {&build, &sysroot, &deploy}) {
    AddTargetOption(*verb, out);
    AddJsonFlag(*verb, out);
  }
}

void AddDeploysVerbs(CLI::App& app, Arguments& out) {
  CLI::App& deploys = *app.add_subcommand("deploys", "List and remove the deploys on the board");
  deploys.require_subcommand(1);
  CLI::App& list =
      AddVerb(deploys, "list", "Show them, with their owners and sizes", Verb::kDeploysList, out);
  CLI::App& remove =
      AddVerb(deploys, "remove", "Remove the deployed files, and keep what programs made",
              Verb::kDeploysRemove, out);
  remove.add_option("NAME", out.deploys, "As `jdbg deploys list` shows it")->required();
  remove.add_flag("--with-data", out.with_data, "Also delete what programs made or changed there");
  CLI::App& prune =
      AddVerb(deploys, "prune", "Remove those of your deleted checkouts, and of CI jobs",
              Verb::kDeploysPrune, out);
  for (CLI::App* verb : {&list, &remove, &prune}) {
    AddTargetOption(*verb, out);
    AddJsonFlag(*verb, out);
  }
}

void AddBoardOptions(CLI::App& app, Arguments& out) {
  constexpr const char* kGroup = "The board, for as long as you hold it";
  const auto add = [&](const std::string& key, const char* values, const char* help) {
    const auto store = [&out, key](const std::string& text) { out.board_options[key] = text; };
    app.add_option_function<std::string>("--" + absl::StrReplaceAll(key, {{"_", "-"}}), store, help)
        ->type_name(values)
        ->group(kGroup);
  };
  add("display", "auto|stop|keep", "The display manager; auto stops it where debugging needs that");
  add("clocks", "pin|keep|LIST", "Pin all clocks at their highest, or some of cpu,gpu,memory");
  add("power_mode", "NAME|keep", "An nvpmodel mode, such as MAXN");
  add("watchdog", "auto|off|keep",
      "The GPU's timeouts; auto turns them off where debugging needs that");
  add("rail_gating", "off|keep", "Whether an idle GPU loses its power");
  app.add_flag_function(
         "--software-preemption,!--no-software-preemption",
         [&out](int64_t votes) {
           out.board_options["software_preemption"] = votes > 0 ? "true" : "false";
         },
         "Have cuda-gdb share a TX1's or Nano's GPU with the desktop")
      ->group(kGroup);
  add("wait", "SECONDS", "Give up if others hold the board for this long; else wait in line");
}

void AddBoardVerbs(CLI::App& app, Arguments& out) {
  CLI::App& board = *app.add_subcommand("board", "See the board, hold it, or put it back");
  board.require_subcommand(1);
  CLI::App& status = AddVerb(board, "status", "Show what it is, its load, and who holds it",
                             Verb::kBoardStatus, out);

  CLI::App& watch =
      AddVerb(board, "watch", "Show its status again and again", Verb::kBoardWatch, out);
  watch.add_option("--interval", out.interval_seconds, "From one to the next; else 1")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 86400.0).description(""));
  watch.add_option("--count", out.count, "Stop after this many")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000).description(""));

  CLI::App& hold =
      AddVerb(board, "hold", "Keep others off it, with your settings", Verb::kBoardHold, out);
  hold.add_option("--for", out.grace_seconds, "Give it back after this long; else 1800")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 1'000'000'000).description(""));
  AddBoardOptions(hold, out);
  hold.footer("With a command after --, it holds the board while that runs on this machine.\n");

  CLI::App& restore = AddVerb(board, "restore", "End your holds, and put it back as it was",
                              Verb::kBoardRestore, out);
  restore.add_flag("--force", out.force, "End whoever holds it, with their programs");

  CLI::App& doctor =
      AddVerb(app, "doctor", "Check this machine, the link and the board", Verb::kDoctor, out);
  CLI::Option* fix = doctor.add_flag("--fix", out.fix, "Offer the safe fixes");
  doctor.add_flag("-y,--yes", out.yes, "With --fix, make them without asking")->needs(fix);
  doctor
      .add_option("--report", out.report,
                  "Also try every feature, and write a file for a bug report; else "
                  "jdbg-report.md")
      ->expected(0, 1)
      ->default_str("jdbg-report.md")
      ->type_name("[FILE]");
  AddBoardOptions(doctor, out);
  for (CLI::App* verb : {&status, &watch, &hold, &restore, &doctor}) {
    AddTargetOption(*verb, out);
    AddJsonFlag(*verb, out);
  }
}

void AddSessionOptions(CLI::App& app, Arguments& out) {
  AddTargetOption(app, out);
  AddBoardOptions(app, out);
  AddSourceRoots(app, out);
  app.add_option("--grace", out.grace_seconds,
                 "How long the session outlives a lost link or jdbg: 600 at a terminal, else 30")
      ->type_name("SECONDS");
}

void AddConsoleOptions(CLI::App& app, Arguments& out) {
  AddRepeatable(app, "--ex", "COMMAND", out.commands, "Run this command of the debugger's first");
  app.add_flag("--batch", out.batch, "Exit after the commands: with 1 if any failed");
}

void AddLaunchOptions(CLI::App& app, Arguments& out) {
  AddSessionOptions(app, out);
  AddBuildOptions(app, out);
  AddRepeatable(app, "--setup", "SCRIPT", out.setup,
                "Source this script on the board first, as in /opt/ros/humble/setup.bash");
  AddRepeatable(app, "--env", "NAME=VALUE", out.variables, "Set a variable for the program");
  app.add_option("--cwd", out.folder, "The program's folder on the board; else its deploy's")
      ->type_name("FOLDER");
  app.footer("The program's own arguments follow --.\n");
}

// What `run` and `test` share.
void AddVerdictOptions(CLI::App& app, Arguments& out) {
  AddChoice(
      app, "--dump", {"small", "full", "off"}, out.dump,
      "What to catch of a fault: full has the GPU's memory too; off leaves the program alone");
  AddChoice(app, "--sanitize", {"memcheck", "racecheck", "initcheck", "synccheck"}, out.sanitizer,
            "Run under this tool of compute-sanitizer; a finding is exit code 123");
  app.add_option("--repeat", out.repeat, "Run this many times, or until the first failure")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
  app.add_option("--junit", out.junit, "Write the verdicts as JUnit XML")->type_name("FILE");
  app.add_option("--results", out.results,
                 "Where the reports and fetched files go; else jdbg-results")
      ->type_name("FOLDER");
  AddRepeatable(app, "--fetch", "GLOB", out.fetch,
                "Bring these files back, from the program's folder or the tests' build folder");
  AddJsonFlag(app, out);
}

void AddRunVerbs(CLI::App& app, Arguments& out) {
  CLI::App& run = AddVerb(app, "run", "Run a program on the board", Verb::kRun, out);
  run.add_option("PROGRAM", out.program, kProgramHelp);
  AddLaunchOptions(run, out);
  run.add_option("--timeout", out.timeout_seconds,
                 "After this long, show where the program is, end it, and exit 124")
      ->type_name("SECONDS");
  AddVerdictOptions(run, out);
  run.add_option("--bundle", out.bundle, "Where a failure's bundle goes; else in ~/.jdbg/crashes")
      ->type_name("FILE");
  AddChoiceFlag(run, "--tty,!--no-tty", out.terminal,
                "Give the program a terminal; by default, if jdbg has one");
  run.add_option("--suite", out.suite)->group("");
  run.add_option("--test", out.suite_test)->group("")->needs("--suite");

  CLI::App& test = AddVerb(app, "test", "Run this project's CTest suite on one board or several",
                           Verb::kTest, out);
  AddLaunchOptions(test, out);
  test.footer("")->remove_option(test.get_option("--cwd"));
  test.get_option("--target")
      ->description("The boards: repeat it, or list them with commas")
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)
      ->delimiter(',');
  test.add_option("-j,--jobs", out.jobs, "How many tests a board runs at once; else 1")
      ->type_name("N")
      ->check(CLI::Range(1, 8).description(""));
  test.add_option("--timeout", out.timeout_seconds, "For a test that has no TIMEOUT; else 1500")
      ->type_name("SECONDS");
  AddVerdictOptions(test, out);
  const auto add_selector = [&](const char* names, const char* for_ctest, const char* help) {
    const auto store = [&out, for_ctest](const std::string& text) {
      out.selection.insert(out.selection.end(), {for_ctest, text});
    };
    test.add_option_function<std::string>(names, store, help)->type_name("REGEX");
  };
  add_selector("-R,--tests-regex", "-R", "Only the tests whose names match");
  add_selector("-E,--exclude-regex", "-E", "Leave out those");
  add_selector("-L,--label-regex", "-L", "Only the tests with a label that matches");
  add_selector("--label-exclude", "-LE", "Leave out those");
}

void AddDebugVerb(CLI::App& app, Arguments& out) {
  CLI::App& debug =
      AddVerb(app, "debug", "Debug a program on the board, or open a dump", Verb::kDebug, out);
  debug.add_option("PROGRAM", out.program, kProgramHelp);
  AddLaunchOptions(debug, out);
  AddConsoleOptions(debug, out);
  debug.footer(
      "With no --ex, it runs to the first kernel. The program's own arguments follow --.\n");
  debug
      .add_option("--child", out.child, "PROGRAM is a launcher: debug this program that it starts")
      ->type_name("NAME");
  AddChoice(debug, "--debugger-on", {"auto", "board", "host"}, out.debugger_on,
            "Where cuda-gdb runs; on the host, it has cuda-gdbserver on the board");
  debug
      .add_option("--core", out.core,
                  "Open a GPU dump, a bundle or a core file: here, or :/a/path on the board")
      ->type_name("FILE");
  debug.add_option("--debugger", out.debugger, "The cuda-gdb or gdb to use, where it runs")
      ->type_name("PATH");
}

void AddProcessVerbs(CLI::App& app, Arguments& out) {
  CLI::App& ps = AddVerb(app, "ps", "List the board's processes", Verb::kPs, out);
  ps.add_option("TEXT", out.name, "Only those that have this in their command or unit");
  ps.add_flag("--gpu", out.only_gpu, "Only those that use the GPU");

  CLI::App& attach = AddVerb(app, "attach", "Debug a running process, which lives on afterwards",
                             Verb::kAttach, out);
  attach.add_option("PROCESS", out.name, "A pid, a program's name, or a unit as NAME.service")
      ->required();
  AddSessionOptions(attach, out);
  AddConsoleOptions(attach, out);
  attach.add_option("--debugger", out.debugger, "The board's cuda-gdb or gdb to use")
      ->type_name("PATH");
  AddChoice(attach, "--service-watchdog", {"off", "keep"}, out.service_watchdog,
            "For a service that systemd would kill while it is paused; else ask");

  CLI::App& session = *app.add_subcommand("session", "List, take up and end your sessions");
  session.require_subcommand(1);
  CLI::App& list = AddVerb(session, "list", "Show them", Verb::kSessionList, out);
  CLI::App& resume = AddVerb(session, "resume", "Take one up, from any jdbg that has it",
                             Verb::kSessionResume, out);
  resume.add_option("ID", out.name, "Or its start; else the only session");
  AddTargetOption(resume, out);
  AddSourceRoots(resume, out);
  AddConsoleOptions(resume, out);
  CLI::App& kill = AddVerb(session, "kill", "End one. A process that was attached to lives on",
                           Verb::kSessionKill, out);
  kill.add_option("ID", out.name, "Or its start")->required();
  for (CLI::App* verb : {&ps, &list, &kill}) {
    AddTargetOption(*verb, out);
    AddJsonFlag(*verb, out);
  }
}

void AddFaultVerbs(CLI::App& app, Arguments& out) {
  CLI::App& explain = AddVerb(app, "explain", "Explain a GPU dump, or the bundle of a failed run",
                              Verb::kExplain, out);
  explain.add_option("FILE", out.file, "Here, or :/a/path on the board")->required();
  AddTargetOption(explain, out);

  CLI::App& symbolize = AddVerb(app, "symbolize", "Turn PCs and offsets of GPU code into lines",
                                Verb::kSymbolize, out);
  symbolize.add_option("FILE", out.file, "A cubin, program, library, dump or bundle")->required();
  symbolize.add_option("PLACE", out.places,
                       "KERNEL+OFFSET, or a PC. With none, it annotates the output of cuda-gdb, "
                       "compute-sanitizer or cuda-memcheck from standard input");
  symbolize.add_option("--sm", out.sm, "Only the code for this GPU, as in 87")->type_name("N");
  for (CLI::App* verb : {&explain, &symbolize}) {
    AddSourceRoots(*verb, out);
    AddJsonFlag(*verb, out);
  }
}

void AddEditorVerbs(CLI::App& app, Arguments& out) {
  AddTargetOption(
      AddVerb(app, "dap", "Be an editor's debug adapter, on the standard streams", Verb::kDap, out),
      out);
  CLI::App& serve =
      AddVerb(app, "serve", "Offer an IDE the gRPC API, on a socket of yours", Verb::kServe, out);
  AddTargetOption(serve, out);
  serve.add_option("--socket", out.socket, "Else a new one in ~/.jdbg/api. Its path is printed")
      ->type_name("PATH");
  serve.add_flag("--end-with-input", out.ends_with_input,
                 "End when standard input does, so as not to outlive the IDE");
}

// jdbg's own scripts and processes call these. With no group, they are left out of the help.
void AddHiddenVerbs(CLI::App& app, Arguments& out) {
  AddVerb(app, gdb::kHelperCommand, "", Verb::kGdbHelper, out).group("");
  AddVerb(app, kSpareLinkCommand, "", Verb::kSpareLink, out)
      .group("")
      ->add_option("NAME", out.name);
  AddVerb(app, "print-man-page", "", Verb::kManPage, out).group("");
  AddVerb(app, "complete", "", Verb::kComplete, out).group("");
}

}  // namespace

void DefineCommandLine(CLI::App& app, Arguments& out) {
  app.name("jdbg")->description("Build, deploy and debug CUDA programs on an NVIDIA Jetson.");
  app.set_version_flag("--version", std::string("jdbg ") + Version());
  app.require_subcommand(0, 1);
  AddTargetOption(app, out);
  AddJsonFlag(app, out);
  AddTargetVerbs(app, out);
  AddProjectVerbs(app, out);
  AddDeploysVerbs(app, out);
  AddRunVerbs(app, out);
  AddDebugVerb(app, out);
  AddProcessVerbs(app, out);
  AddFaultVerbs(app, out);
  AddBoardVerbs(app, out);
  AddEditorVerbs(app, out);
  AddHiddenVerbs(app, out);
  // Last, or each command would inherit it.
  app.footer(
      "To begin: jdbg target add orin USER@HOST; then, in a project, jdbg deploy && jdbg debug "
      "PROGRAM.\nEach command has its own --help.");
}

}  // namespace jdbg::cli

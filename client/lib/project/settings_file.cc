#include "client/lib/project/settings_file.h"

#include <re2/re2.h>
#include <toml++/toml.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"

namespace jdbg {
namespace {

using Names = std::vector<std::string>;

// Each Read leaves its result alone if the key is absent. The first mistake is kept.
class Reader {
 public:
  Reader(Path file, Project& project) : file_(std::move(file)), project_(project) {}

  absl::Status ReadAll(const std::string& text) {
    try {
      ReadTop(toml::parse(text));
    } catch (const toml::parse_error& error) {
      Fail(error.source(), std::string(error.description()) +
                               "\nThe file must be TOML in UTF-8, such as: target = \"orin\"");
    }
    return status_;
  }

 private:
  void Fail(const toml::source_region& place, absl::string_view problem) {
    status_.Update(absl::InvalidArgumentError(
        absl::StrCat(file_.string(), ":", place.begin.line, ": ", problem)));
  }

  void Refuse(const toml::node& value, const std::string& key, const char* kind,
              const std::string& example) {
    Fail(value.source(), absl::StrCat("'", key, "' must be ", kind, "\nWrite it as in: ", example));
  }

  void CheckKeys(const toml::table& table, const std::string& title, const Names& known) {
    for (const auto& [key, value] : table) {
      if (std::ranges::find(known, key.str()) != known.end()) continue;
      Fail(key.source(),
           absl::StrCat("unknown key '", Printable(std::string(key.str())), "'\nThe keys ", title,
                        " are ", absl::StrJoin(known, ", "), "."));
    }
  }

  const toml::table& Table(const toml::table& parent, const std::string& key,
                           const std::string& title) {
    const toml::node* const value = parent.get(key);
    if (value != nullptr && value->is_table()) return *value->as_table();
    if (value != nullptr) Refuse(*value, key, "a table", "[" + title + "]");
    return empty_;
  }

  static bool IsText(const toml::node& value) {
    return value.is_string() && !absl::StrContains(value.as_string()->get(), '\0');
  }

  void Read(const toml::table& table, const std::string& key, const char* example,
            std::string& text) {
    const toml::node* const value = table.get(key);
    if (value == nullptr) return;
    if (!IsText(*value)) {
      return Refuse(*value, key, "text in quotes", absl::StrCat(key, " = \"", example, "\""));
    }
    text = value->as_string()->get();
  }

  void Read(const toml::table& table, const std::string& key, const char* example, Names& list) {
    const toml::node* const value = table.get(key);
    if (value == nullptr) return;
    const toml::array* const items = value->as_array();
    if (items == nullptr || !std::all_of(items->begin(), items->end(), IsText)) {
      return Refuse(*value, key, "a list of texts in quotes",
                    absl::StrCat(key, " = [\"", example, "\"]"));
    }
    for (const toml::node& item : *items) list.push_back(item.as_string()->get());
  }

  void Read(const toml::table& table, const std::string& key, bool& flag) {
    const toml::node* const value = table.get(key);
    if (value == nullptr) return;
    if (!value->is_boolean()) {
      return Refuse(*value, key, "true or false, without quotes", key + " = true");
    }
    flag = value->as_boolean()->get();
  }

  void ReadChoice(const toml::table& table, const std::string& key, const Names& choices,
                  std::string& text) {
    Read(table, key, choices.front().c_str(), text);
    if (std::ranges::find(choices, text) != choices.end()) return;
    Fail(table.get(key)->source(),
         absl::StrCat("'", Printable(text), "' is not a valid value for ", key, "\nGive one of ",
                      absl::StrJoin(choices, ", "), "."));
  }

  void ReadTop(const toml::table& top) {
    CheckKeys(top, "at the top",
              {"name", "target", "source_roots", "board", "build", "deploy", "debug", "launch"});
    Read(top, "target", "orin", project_.target);
    ReadName(top);
    Names roots;
    Read(top, "source_roots", "../engine", roots);
    for (const std::string& root : roots) {
      project_.source_roots.push_back((project_.root / root).lexically_normal());
    }
    ReadBoard(Table(top, "board", "board"), project_.board);
    const toml::table& build = Table(top, "build", "build");
    ReadBuild(build, project_.build);
    ReadDeploy(Table(top, "deploy", "deploy"));
    if (!project_.build.command.empty() && project_.deploy_paths.empty()) {
      Fail(build.get("command")->source(),
           "with a build command, jdbg cannot tell what to send\nList that under [deploy], as in: "
           "paths = [\"install\"]");
    }
    const toml::table& debug = Table(top, "debug", "debug");
    CheckKeys(debug, "of [debug]", {"commands"});
    Read(debug, "commands", "set print pretty on", project_.debug_commands);
    const toml::table& launches = Table(top, "launch", "launch.NAME");
    for (const auto& [key, value] : launches) {
      const std::string name(key.str());
      ReadLaunch(Table(launches, name, "launch.NAME"), name, project_.launches[name]);
    }
  }

  void ReadName(const toml::table& top) {
    static const LazyRE2 kName = {R"([\w\x80-\xff][\w\x80-\xff.+-]{0,63})", RE2::Latin1};
    Read(top, "name", "tracker", project_.deploy_name);
    if (!top.contains("name") || RE2::FullMatch(project_.deploy_name, *kName)) return;
    Refuse(*top.get("name"), "name", "up to 64 letters, digits and _ . + -, with no . + or - first",
           R"(name = "tracker")");
  }

  // Each value goes through what the flag of the same name does.
  void ReadBoard(const toml::table& table, BoardOptions& options) {
    for (const auto& [key, value] : table) {
      const std::string name(key.str());
      if (const absl::Status known = BoardOptions::CheckKey(name); !known.ok()) {
        return Fail(key.source(), known.message());
      }
      std::string text;
      if (bool flag = false; name == "software_preemption") {
        Read(table, name, flag);
        text = flag ? "true" : "false";
      } else if (name != "wait") {
        Read(table, name, "keep", text);
      } else if (value.is_integer()) {
        text = std::to_string(value.as_integer()->get());
      } else {
        Refuse(value, name, "a whole number of seconds, without quotes", "wait = 60");
      }
      const absl::Status status = options.Set(name, text);
      if (!status.ok()) Fail(key.source(), status.message());
    }
  }

  void ReadBuild(const toml::table& table, BuildSettings& build) {
    CheckKeys(table, "of [build]",
              {"profile", "command", "on", "preset", "keep_flags", "cmake_options",
               "sysroot_folders", "extra_files"});
    ReadChoice(table, "profile", {kProfiles.begin(), kProfiles.end()}, build.profile);
    Read(table, "command", "make -j4", build.command);
    if (table.contains("on")) ReadChoice(table, "on", {"host", "board"}, build.place = "host");
    Read(table, "preset", "orin", build.preset);
    Read(table, "keep_flags", build.keeps_flags);
    Read(table, "cmake_options", "-DWITH_CAMERA=ON", build.cmake_options);
    Read(table, "extra_files", "data", build.extra_files);
    for (std::string& path : build.extra_files) {
      path = (Path(path) / "").lexically_normal().parent_path();
      if (IsPlainRelativePath(path)) continue;
      Refuse(*table.get("extra_files"), "extra_files", "files or folders inside the project",
             R"(extra_files = ["data"])");
    }
    Read(table, "sysroot_folders", "/opt/ros/humble", build.sysroot_folders);
    for (const std::string& folder : build.sysroot_folders) {
      if (folder.starts_with('/') || folder.starts_with("~/")) continue;
      Refuse(*table.get("sysroot_folders"), "sysroot_folders", "absolute paths on the board",
             R"(sysroot_folders = ["/opt/ros/humble"])");
    }
  }

  void ReadDeploy(const toml::table& table) {
    CheckKeys(table, "of [deploy]", {"paths", "strip"});
    Read(table, "paths", "config", project_.deploy_paths);
    if (std::ranges::count(project_.deploy_paths, "") > 0) {
      Refuse(*table.get("paths"), "paths", "names of files or folders", R"(paths = ["config"])");
    }
    Read(table, "strip", project_.strips);
  }

  void ReadLaunch(const toml::table& table, const std::string& name, LaunchSettings& launch) {
    const std::string title = "launch." + name;
    CheckKeys(table, "of a launch",
              {"program", "args", "env", "cwd", "timeout", "board", "setup", "python", "child",
               "debugger_on"});
    launch.program = name;
    Read(table, "program", "bin/tracker", launch.program);
    if (launch.program.empty() && table.contains("program")) {
      Refuse(*table.get("program"), "program", "a program's name", R"(program = "bin/tracker")");
    }
    Read(table, "args", "--verbose", launch.arguments);
    Read(table, "cwd", "data", launch.folder);
    Read(table, "setup", "/opt/ros/humble/setup.bash", launch.setup);
    Read(table, "python", "~/venv", launch.python);
    Read(table, "child", "tracker_node", launch.child);
    ReadChoice(table, "debugger_on", {"auto", "board", "host"}, launch.debugger_on);
    const toml::table& variables = Table(table, "env", title + ".env");
    for (const auto& [key, value] : variables) {
      const std::string variable(key.str());
      if (!IsVariableName(variable)) {
        Fail(key.source(), absl::StrCat("'", Printable(variable), "' is not a variable's name\n",
                                        "A name has letters, digits and underscores."));
      }
      Read(variables, variable, "1", launch.variables[variable]);
    }
    if (const toml::node* const timeout = table.get("timeout")) {
      launch.timeout_seconds = timeout->value_or(0.0);
      if (!timeout->is_number() || !(*launch.timeout_seconds > 0)) {
        Refuse(*timeout, "timeout", "a number of seconds above zero", "timeout = 60");
      }
    }
    launch.board = project_.board;
    ReadBoard(Table(table, "board", title + ".board"), launch.board);
  }

  const Path file_;
  Project& project_;
  const toml::table empty_;
  absl::Status status_;
};

}  // namespace

absl::Status ReadSettings(const Path& file, Project& project) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  return Reader(file, project).ReadAll(text);
}

}  // namespace jdbg

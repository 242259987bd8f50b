#include "client/frontends/dap/configuration.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "base/shell.h"
#include "base/status.h"
#include "base/text.h"
#include "client/frontends/dap/idle_keys.h"
#include "client/lib/mi/record.h"
#include "proto/fields.h"

namespace jdbg::dap {
namespace {

// Reads keys, and keeps the first complaint.
class Keys {
 public:
  explicit Keys(const Json& object) : object_(object) {}

  const absl::Status& status() const { return status_; }
  void Refuse(const char* key, absl::string_view wanted) {
    status_.Update(absl::InvalidArgumentError(
        absl::StrCat("\"", key, "\" must be ", wanted, "\nFix it in the launch configuration.")));
  }

  bool Has(const char* key) {
    read_.insert(key);
    return object_.contains(key) && !object_[key].is_null();
  }
  bool Is(const char* key, bool (Json::*kind)() const noexcept) {
    return Has(key) && (object_[key].*kind)();
  }
  const std::set<std::string>& read() const { return read_; }

  // Null when it is absent, or is not of that kind.
  const Json& Get(const char* key, Json::value_t kind, const char* wanted) {
    static const Json* const kNothing = new Json;
    if (!Has(key)) return *kNothing;
    if (object_[key].type() == kind) return object_[key];
    // Lua has one empty table for both.
    const bool wants_table = kind == Json::value_t::array || kind == Json::value_t::object;
    if (wants_table && object_[key].is_structured() && object_[key].empty()) return *kNothing;
    Refuse(key, wanted);
    return *kNothing;
  }

  std::string Text(const char* key) {
    const Json& value = Get(key, Json::value_t::string, "a string");
    return value.is_null() ? "" : value.get<std::string>();
  }

  bool Flag(const char* key) { return Get(key, Json::value_t::boolean, "true or false") == true; }

  std::vector<std::string> List(const char* key) {
    const Json& list = Get(key, Json::value_t::array, "a list of strings");
    if (!std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string))) {
      Refuse(key, "a list of strings");
      return {};
    }
    return {list.begin(), list.end()};
  }

  // Numbers and truth values count as their text.
  void AddMap(const char* key, google::protobuf::Map<std::string, std::string>& map) {
    for (const auto& [name, value] : Get(key, Json::value_t::object, "an object").items()) {
      if (value.is_structured() || value.is_null()) Refuse(key, "an object of strings");
      map[name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }

 private:
  const Json& object_;
  absl::Status status_;
  std::set<std::string> read_;
};

absl::Status ReadLaunch(Keys& keys, v1::StartRequest::Launch& launch) {
  launch.set_program(keys.Text("program"));
  if (launch.program().empty()) keys.Refuse("program", "given, unless there is a \"coreFile\"");
  if (keys.Is("args", &Json::is_string)) {
    const absl::StatusOr<std::vector<std::string>> words = ShellSplit(keys.Text("args"));
    RETURN_IF_ERROR(WithContext(words.status(), "\"args\""));
    *launch.mutable_arguments() = ToField(*words);
  } else {
    *launch.mutable_arguments() = ToField(keys.List("args"));
  }
  constexpr const char* kPairs = R"(a list of {"name": "...", "value": "..."})";
  for (const Json& pair : keys.Get("environment", Json::value_t::array, kPairs)) {
    if (pair.is_object() && pair.value("name", Json()).is_string() &&
        pair.value("value", Json()).is_string()) {
      (*launch.mutable_environment())[Required<std::string>(pair, "name")] = pair["value"];
    } else {
      keys.Refuse("environment", kPairs);
    }
  }
  keys.AddMap("env", *launch.mutable_environment());
  launch.set_environment_file(keys.Text("envFile"));
  launch.set_folder(keys.Text("cwd"));
  *launch.mutable_setup() = ToField(keys.List("setup"));
  launch.set_python(keys.Text("python"));
  launch.set_no_recorder(keys.Has("recorder") && !keys.Flag("recorder"));
  launch.set_guard(keys.Flag("guard"));
  launch.set_catch_nan(keys.Flag("catchNan"));
  launch.set_child(keys.Text("child"));
  launch.set_debugger_on(keys.Text("debuggerOn"));
  if (keys.Has("deploy")) launch.set_deploy(keys.Flag("deploy"));
  launch.set_profile(keys.Text("profile"));
  launch.set_stop_at_entry(keys.Flag("stopAtEntry") && !keys.Flag("noDebug"));
  return absl::OkStatus();
}

void ReadSourceFileMap(Keys& keys, Configuration& configuration) {
  for (const auto& [from, value] :
       keys.Get("sourceFileMap", Json::value_t::object, "an object").items()) {
    const Json to = value.is_object() ? value.value("editorPath", Json()) : value;
    if (!to.is_string() || absl::StrContains(from + to.get<std::string>(), '\n')) {
      return keys.Refuse("sourceFileMap", R"(as in {"/folder/of/the/build": "/folder/here"})");
    }
    configuration.start.add_commands("set substitute-path " +
                                     ShellJoin({from, to.get<std::string>()}));
    if (!IsFolder(to.get<std::string>())) {
      configuration.warnings.push_back(
          Printable(absl::StrCat("\"sourceFileMap\" leads to ", to.get<std::string>(),
                                 ", which is not a folder on this machine.")));
    }
  }
}

void ReadSetupCommands(Keys& keys, Configuration& configuration) {
  constexpr const char* kEntries = R"(a list of {"text": "..."})";
  for (const Json& entry : keys.Get("setupCommands", Json::value_t::array, kEntries)) {
    if (!entry.is_object() || !entry.value("text", Json()).is_string())
      return keys.Refuse("setupCommands", kEntries);
    std::string text = entry["text"];
    // The printers are always on.
    if (text == "-enable-pretty-printing") continue;
    if (absl::string_view setting = text; absl::ConsumePrefix(&setting, "-gdb-set ")) {
      text = absl::StrCat("set ", setting);
    } else if (text.starts_with('-')) {
      text = "interpreter-exec mi " + mi::Quote(text);
    }
    if (entry.value("ignoreFailures", Json()) == true) {
      configuration.optional_commands.push_back(text);
    } else {
      configuration.start.add_commands(text);
    }
  }
}

}  // namespace

absl::StatusOr<Configuration> Configuration::Read(const Request& request) {
  const Json& object = request.arguments;
  Keys keys(object);
  Configuration configuration{.project = keys.Text("project"),
                              .stays_stopped = keys.Flag("stopAtEntry"),
                              .ignores_breakpoints = keys.Flag("noDebug")};
  v1::StartRequest& start = configuration.start;
  if (const std::string file = keys.Text(keys.Has("coreFile") ? "coreFile" : "coreDumpPath");
      !file.empty()) {
    // A dump has stopped for good.
    configuration.ignores_breakpoints = true;
    start.mutable_dump()->set_file(file);
    start.mutable_dump()->set_program(keys.Text("program"));
  } else if (keys.Has("replay")) {
    start.set_replay(keys.Text("replay"));
  } else if (request.command == "attach" && keys.Has("session")) {
    start.set_resume(keys.Text("session"));
  } else if (request.command == "attach") {
    const bool is_pid = keys.Is("processId", &Json::is_number_unsigned);
    start.mutable_attach()->set_process(is_pid ? object["processId"].dump()
                                               : keys.Text("processId"));
    if (start.attach().process().empty()) keys.Refuse("processId", "a pid, a name or a unit");
    start.mutable_attach()->set_service_watchdog(keys.Text("serviceWatchdog"));
  } else {
    RETURN_IF_ERROR(ReadLaunch(keys, *start.mutable_launch()));
  }
  // Nsight's says where its server listens.
  if (!object.value("target", Json()).is_object()) start.set_target(keys.Text("target"));
  start.set_debugger(keys.Text("debugger"));
  for (const char* key : {"debuggerPath", "miDebuggerPath"}) {
    if (start.launch().debugger_on() == "host" && start.debugger().empty())
      start.set_debugger(keys.Text(key));
  }
  *start.mutable_source_roots() = ToField(keys.List("sourceRoots"));
  ReadSourceFileMap(keys, configuration);
  ReadSetupCommands(keys, configuration);
  for (const std::string& command : keys.List("initCommands")) start.add_commands(command);
  keys.AddMap("board", *start.mutable_board());
  if (const Json& grace = keys.Get("grace", Json::value_t::number_unsigned, "a number of seconds");
      !grace.is_null()) {
    start.set_grace_seconds(std::min<uint64_t>(grace.get<uint64_t>(), UINT32_MAX));
  }
  configuration.stops.set_on_kernel_launch(keys.Flag("breakOnLaunch"));
  const std::string on_error = keys.Text("onAPIError");
  configuration.stops.set_on_api_error(on_error == "stop");
  if (on_error == "hide") {
    start.add_commands("set cuda api_failures hide");
  } else if (!on_error.empty() && on_error != "stop" && on_error != "ignore") {
    keys.Refuse("onAPIError", R"("stop", "ignore" or "hide")");
  }
  RETURN_IF_ERROR(keys.status());
  std::ranges::move(DescribeIdleKeys(object, keys.read()),
                    std::back_inserter(configuration.warnings));
  return configuration;
}

}  // namespace jdbg::dap

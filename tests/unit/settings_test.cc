#include <cstdlib>

#include "client/lib/project/project.h"
#include "client/lib/target/link_errors.h"
#include "client/lib/target/target_store.h"
#include "proto/protocol.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

// Format 1, which every release must read.
constexpr const char* kStoredTarget = R"({
 "format_version": 1,
 "name": "orin",
 "ssh": {"destination": "dev@orin", "port": 2222, "identity_file": "/k", "config_file": "/c"},
 "architecture": "aarch64",
 "agent_home": "/home/dev/.jdbg/agent"
})";

class Settings : public Sandbox {
 protected:
  v1::Target Orin() {
    Write("targets/orin.json", kStoredTarget);
    return store_.Load("orin").value();
  }

  const TargetStore store_{At("")};
};

TEST_F(Settings, ProjectIsTheNearestFolderThatDeclaresOne) {
  Write("outer/CMakeLists.txt", "project(outer)");
  Write("outer/app/CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\r\n  PROJECT (app)\r\n");
  Write("outer/app/src/CMakeLists.txt", "# project(no)\nadd_executable(app main.cu)");
  EXPECT_EQ(FindProject(At("outer/app/src")).value().value().root, At("outer/app"));
  EXPECT_FALSE(FindProject(At("elsewhere")).value());
}

TEST_F(Settings, ReadsJdbgTomlHoweverItWasSaved) {
  for (const char* text : {"target = \"orin\"", "\xEF\xBB\xBF# é\r\n\r\ntarget='orin'\r\n"}) {
    Write("app/jdbg.toml", text);
    EXPECT_EQ(FindProject(At("app")).value().value().target, "orin");
  }
}

TEST_F(Settings, NamesTheLineOfAMistakeInJdbgToml) {
  for (const auto& [text, message] :
       {std::pair{"\ntaget = 'orin'", "jdbg.toml:2: unknown key 'taget'"},
        {"target = 3", "jdbg.toml:1: 'target' must be text in quotes"},
        {"[build]\nprofile = 'fast'", "jdbg.toml:2: 'fast' is not a valid value for profile"},
        {"[build]\n\ncomand = 'make'", "jdbg.toml:3: unknown key 'comand'"},
        {"[build]\ncommand = 'make'", "jdbg.toml:2: with a build command"},
        {"[build]\nsysroot_folders = ['opt']", "jdbg.toml:2: 'sysroot_folders' must be absolute"},
        {"[deploy]\npaths = 'config'", "jdbg.toml:2: 'paths' must be a list"},
        {"[deploy]\nstrip = 'yes'", "jdbg.toml:2: 'strip' must be true or false"},
        {"[deploy]\npaths = ['']", "jdbg.toml:2: 'paths' must be names"},
        {"[launch.a]\nprogram = ''", "jdbg.toml:2: 'program' must be a program's name"},
        {"[launch]\nprogram = 'app'", "jdbg.toml:2: 'program' must be a table"},
        {"[launch.a]\nargs = ['-n', 3]", "jdbg.toml:2: 'args' must be a list of texts"},
        {"[launch.a]\nargs = [\"\\u0000\"]", "jdbg.toml:2: 'args' must be a list of texts"},
        {"[launch.a.env]\nLEVEL = 3", "jdbg.toml:2: 'LEVEL' must be text in quotes"},
        {"[launch.a.env]\n'A B' = ''", "jdbg.toml:2: 'A B' is not a variable's name"},
        {"[launch.a]\ntimeout = 0", "jdbg.toml:2: 'timeout' must be a number"},
        {"[launch.a.board]\nclocks = 'fan'", "jdbg.toml:2: 'fan' is not a valid value for clocks"},
        {"board = 'orin'", "jdbg.toml:1: 'board' must be a table"},
        {"[board]\ndisplay = 'off'",
         "jdbg.toml:2: 'off' is not a valid value for display\nGive auto, stop or keep."},
        {"[board]\n\npower-mode = 0", "jdbg.toml:3: unknown key 'power-mode'"},
        {"[board]\npower_mode = 0", "jdbg.toml:2: 'power_mode' must be text in quotes"},
        {"[board]\nwait = '5'", "jdbg.toml:2: 'wait' must be a whole number"},
        {"\n\ntarget = orin", "jdbg.toml:3: "}}) {
    Write("app/jdbg.toml", text);
    EXPECT_THAT(Message(FindProject(At("app")).status()), HasSubstr(message));
  }
}

TEST_F(Settings, ReadsTargetFormatOneWhole) {
  const v1::Target target = Orin();
  EXPECT_EQ(DescribeAddress(target), "ssh dev@orin -p 2222");
  EXPECT_EQ(target.ssh().identity_file(), "/k");
  EXPECT_EQ(target.ssh().config_file(), "/c");
  EXPECT_EQ(target.architecture(), "aarch64");
  EXPECT_EQ(target.agent_home(), "/home/dev/.jdbg/agent");
}

TEST_F(Settings, RefusesATargetThatIsNewerOrDamaged) {
  Write("targets/a.json", R"({"format_version": 2, "teleport": {}})");
  EXPECT_THAT(Message(store_.Load("a").status()), HasSubstr("newer jdbg"));
  Write("targets/a.json", "{");
  EXPECT_THAT(Message(store_.Load("a").status()), HasSubstr("a.json is damaged"));
}

TEST_F(Settings, ChoosesTheTargetInTheFixedOrder) {
  unsetenv("JDBG_TARGET");
  EXPECT_EQ(store_.ChooseName("", ""), "local");
  Orin();
  EXPECT_EQ(store_.ChooseName("", ""), "orin");
  EXPECT_EQ(store_.ChooseName("", "project"), "project");
  setenv("JDBG_TARGET", "variable", 1);
  EXPECT_EQ(store_.ChooseName("", "project"), "variable");
  EXPECT_EQ(store_.ChooseName("flag", "project"), "flag");
  unsetenv("JDBG_TARGET");
  Write("targets/second.json", kStoredTarget);
  EXPECT_EQ(store_.ChooseName("", ""), "");
}

TEST_F(Settings, EachSshFailureHasItsOwnNextStep) {
  for (const auto& [errors, next_step] :
       {std::pair{"ssh: Could not resolve hostname orin: Name or service not known", "IP address"},
        {"ssh: connect to host orin port 22: No route to host", "board is on"},
        {"ssh: connect to host orin port 22: Connection timed out", "board is on"},
        {"Host key verification failed.", "once in a terminal"},
        {"@ WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED! @\r\nHost key verification failed.",
         "reflashed"},
        {"something new", "`ssh -F /c -i /k -p 2222 dev@orin` works"}}) {
    EXPECT_THAT(Message(ExplainLinkFailure(Orin(), {.code = 255}, errors)), HasSubstr(next_step));
  }
}

}  // namespace
}  // namespace jdbg::test

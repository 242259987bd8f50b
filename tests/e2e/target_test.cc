#include <netinet/in.h>
#include <sys/socket.h>

#include <thread>

#include "proto/protocol.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

class Targets : public Workspace {
 protected:
  Result AddBox(const std::string& via = "env") {
    return Jdbg({"target", "add", "box", "--via", via, "--agent-home", At("the board's")});
  }

  Path agent() const { return At("the board's/bin/jdbg-agent"); }

  // It claims this release's protocol until SetProtocol.
  void AddBoxWithOtherAgent() {
    ASSERT_THAT(AddBox(), ExitsWith(0));
    ASSERT_THAT(RunCommand({.arguments = {agent(), "stop", "--home", At("the board's")}}),
                ExitsWith(0));
    Write(agent(), Read(BuildPath("tests/other_agent")), 0755);
    SetProtocol(kProtocol);
  }

  void SetProtocol(uint32_t number) {
    environment_["PROTOCOL_FILE"] = Write("protocol", std::to_string(number));
  }

  pid_t ServePid() {
    return std::stoi(Jdbg({"run", ":/bin/sh", "--", "-c", "ps -o ppid= $PPID"}).out);
  }
};

TEST_F(Targets, AddListUseAndRemove) {
  ASSERT_THAT(AddBox("env 'WHERE=in the box'"), Prints(HasSubstr("installed")));
  EXPECT_THAT(
      Jdbg({"target", "list"}),
      Prints("* box    x86_64   via env 'WHERE=in the box'\n  local  x86_64   this machine\n"));
  EXPECT_THAT(Jdbg({"--json", "target", "list"}), Prints(HasSubstr(R"("selected": true)")));
  EXPECT_THAT(Jdbg({"run", ":/usr/bin/printenv", "--", "WHERE"}), Prints("in the box\n"));
  EXPECT_THAT(Jdbg({"-t", "local", "run", ":/usr/bin/printenv", "--", "WHERE"}), ExitsWith(1));
  const pid_t serve = ServePid();

  EXPECT_THAT(Jdbg({"target", "remove", "box", "--json"}),
              Prints(HasSubstr(R"("agent_removed": true)")));
  EXPECT_TRUE(Eventually([&] { return !IsAlive(serve); }));
  EXPECT_FALSE(IsFolder(At("the board's")));
  EXPECT_THAT(Jdbg({"target", "list"}), Prints(Not(HasSubstr("box"))));
}

TEST_F(Targets, SkipsWhatALoginPrints) {
  WriteScript("work/login",
              "printf 'Welcome!\\n[jdbg-agent\\nno newline'; echo noise >&2; exec \"$@\"");
  ASSERT_THAT(AddBox("./login"), ExitsWith(0));
  folder_ = At("");
  const Result result = Jdbg({"run", ":/bin/echo", "--", "clean"});
  EXPECT_EQ(result.out + result.err, "clean\n");
}

TEST_F(Targets, AnUpgradeWaitsForRunningSessions) {
  ASSERT_THAT(AddBox(), ExitsWith(0));
  EXPECT_THAT(Jdbg({"target", "add", "box"}), Prints(HasSubstr("already there")));
  Write(agent(), Read(agent()) + "another build", 0755);
  const pid_t old_serve = ServePid();
  Terminal session(JdbgCommand({"run", Subject(), "--", "echo"}));
  session.Expect("listening");

  EXPECT_THAT(Jdbg({"target", "add", "box"}), Prints(HasSubstr("installed")));
  EXPECT_TRUE(Read(agent()) == Read(BuildPath("bin/jdbg-agent")));
  EXPECT_EQ(ServePid(), old_serve);
  session.Type("undisturbed\r\004");
  session.Expect("heard undisturbed");
  EXPECT_EQ(session.Wait().code, 0);
  EXPECT_TRUE(Eventually([&] { return ServePid() != old_serve; }));
}

TEST_F(Targets, AnAgentOfAnOlderProtocolIsUpgradedUnasked) {
  AddBoxWithOtherAgent();
  SetProtocol(kProtocol - 1);
  const Result result = Jdbg({"run", ":/bin/echo", "--", "ran"});
  EXPECT_THAT(result, Prints("ran\n"));
  EXPECT_THAT(result.err, HasSubstr("upgraded the agent on 'box'"));
  EXPECT_TRUE(Read(agent()) == Read(BuildPath("bin/jdbg-agent")));
}

TEST_F(Targets, AnAgentOfAnOlderProtocolKeepsItsSessions) {
  AddBoxWithOtherAgent();
  Terminal session(JdbgCommand({"run", Subject(), "--", "echo"}));
  session.Expect("listening");
  SetProtocol(kProtocol - 1);
  EXPECT_THAT(Jdbg({"run", ":/bin/true"}).err, HasSubstr("still in use by 1 session"));
  EXPECT_THAT(Jdbg({"session", "list"}), Prints(HasSubstr("subject")));
  session.Type("undisturbed\r\004");
  session.Expect("heard undisturbed");
  EXPECT_EQ(session.Wait().code, 0);
  EXPECT_THAT(Jdbg({"run", ":/bin/true"}), ExitsWith(0));
}

TEST_F(Targets, AnAgentOfANewerProtocolIsLeftAlone) {
  AddBoxWithOtherAgent();
  SetProtocol(kProtocol + 1);
  EXPECT_THAT(Jdbg({"run", ":/bin/true"}), FailsWith({"too new", "Upgrade jdbg"}));
  EXPECT_TRUE(Read(agent()) == Read(BuildPath("tests/other_agent")));
}

TEST_F(Targets, LeavesANewerAgentInPlace) {
  WriteScript(agent(),
              "[ $1 = --version ] && echo jdbg-agent 99.0.0 && exit\nexec jdbg-agent \"$@\"");
  EXPECT_THAT(AddBox(), Prints(HasSubstr("already there")));
  EXPECT_THAT(Read(agent()), HasSubstr("99.0.0"));
}

TEST_F(Targets, RemoveSparesSessionsSharedAgentsAndDeploys) {
  ASSERT_THAT(AddBox(), ExitsWith(0));
  ASSERT_THAT(Jdbg({"target", "add", "alias", "--via", "nice", "--agent-home", At("the board's")}),
              ExitsWith(0));
  EXPECT_THAT(Jdbg({"target", "remove", "alias"}).err, HasSubstr("'box' uses it too"));
  Terminal session(JdbgCommand({"run", Subject(), "--", "wait"}));
  session.Expect("waiting");

  EXPECT_THAT(Jdbg({"target", "remove", "box"}), FailsWith({"1 running session", "--force"}));
  EXPECT_THAT(Jdbg({"target", "remove", "box", "--force"}).err,
              HasSubstr("what was deployed stays"));
  EXPECT_EQ(session.Wait().code, 125);
  EXPECT_TRUE(IsFile(At("the board's/deploys/default/tree/subject")));
  EXPECT_FALSE(IsFile(agent()));
}

TEST_F(Targets, ABoardThatIsGoneCanBeForgotten) {
  ASSERT_THAT(AddBox(WriteScript("login", "exec \"$@\"")), ExitsWith(0));
  WriteScript("login", "echo 'No such container' >&2; exit 1");
  EXPECT_THAT(Jdbg({"run", ":/bin/true"}), FailsWith({"No such container", "--via"}));
  const Result removed = Jdbg({"target", "remove", "box"});
  EXPECT_THAT(removed, Prints("Removed 'box'\n"));
  EXPECT_THAT(removed.err, HasSubstr("the agent stays on the board"));
}

TEST_F(Targets, AReflashedBoardSaysHowToGetTheAgentBack) {
  ASSERT_THAT(AddBox(), ExitsWith(0));
  std::filesystem::remove(agent());
  EXPECT_THAT(Jdbg({"run", ":/bin/true"}),
              FailsWith({"no longer on 'box'", "`jdbg target add box`"}));
  ASSERT_THAT(Jdbg({"target", "add", "box"}), ExitsWith(0));
  EXPECT_THAT(Jdbg({"run", ":/bin/true"}), ExitsWith(0));
}

TEST_F(Targets, AnUnreachableHostGetsOneMessageAndIsNotAdded) {
  // A port that is ours, and on which nobody listens.
  const Fd reserved(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(reserved.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(reserved.get(), reinterpret_cast<sockaddr*>(&address), &size);
  EXPECT_THAT(Jdbg({"target", "add", "orin", "dev@127.0.0.1", "-F", Write("config", ""), "--port",
                    std::to_string(ntohs(address.sin_port))}),
              FailsWith({"cannot reach 'orin'", "Connection refused", "sshd"}));
  EXPECT_THAT(Jdbg({"target", "list"}), Prints(Not(HasSubstr("orin"))));
}

TEST_F(Targets, RefusesWhatCannotBeATarget) {
  EXPECT_THAT(Jdbg({"target", "add", "local", "--via", "env"}), FailsWith({"built in"}));
  EXPECT_THAT(Jdbg({"target", "add", "../x", "--via", "env"}), FailsWith({"cannot name a target"}));
  EXPECT_THAT(AddBox(""), FailsWith({"--via is empty"}));
  EXPECT_THAT(AddBox("true"), FailsWith({"did not run the command"}));
  EXPECT_THAT(AddBox("no-such-tool"), FailsWith({"no-such-tool is not installed"}));
  EXPECT_THAT(AddBox(WriteScript("deaf", "exec \"$@\" </dev/null")),
              FailsWith({"arrived damaged", "standard input"}));
  WriteScript("bin/uname", "echo riscv64");
  EXPECT_THAT(AddBox("env PATH=" + At("bin").string() + ":/bin"),
              FailsWith({"does not support the CPU 'riscv64'"}));
}

TEST_F(Targets, ClientsThatStartTogetherShareOneAgentInALongFolder) {
  environment_["JDBG_HOME"] = At(std::string(150, 'x'));
  std::vector<pid_t> servers(8);
  {
    std::vector<std::jthread> clients;
    clients.reserve(servers.size());
    for (pid_t& server : servers) clients.emplace_back([&] { server = ServePid(); });
  }
  EXPECT_THAT(servers, ::testing::Each(servers.front()));
}

TEST_F(Targets, BoardsAtOneAddressShareNoConnection) {
  environment_["PATH"] = At("bin").string() + ":" + environment_["PATH"];
  WriteScript("bin/ssh",
              "exec /usr/bin/ssh -G \"$@\" | grep ^controlpath >>" + At("paths").string());
  const Path config =
      Write("config",
            "Host a\n ProxyJump rack1\nHost b\n ProxyJump rack2\nHost a b\n HostName 127.0.0.1\n");
  for (const char* name : {"a", "b"}) Jdbg({"target", "add", name, "-F", config, "--no-root"});
  EXPECT_THAT(Shell("sort -u ../paths | wc -l"), Prints("2\n"));
}

}  // namespace
}  // namespace jdbg::test

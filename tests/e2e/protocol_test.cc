// The agent's protocol, where jdbg's commands do not reach it.

#include "proto/protocol.h"
#include "absl/strings/match.h"
#include "tests/support/local_agent.h"
#include "tests/support/workspace.h"

namespace jdbg::test {
namespace {

// One client of a session.
class Client {
 public:
  Client(const Path& home, const v1::SessionRequest& first)
      : agent_(ConnectLocally(home)), call_(agent_->ConnectSession().value()) {
    call_->Write(first);
    v1::SessionEvent event;
    call_->Read(event);
    opened_ = event.opened();
  }

  const v1::SessionEvent::Opened& opened() const { return opened_; }
  SessionCall& call() { return *call_; }

  void Send(uint64_t offset, const std::string& data, bool last = false) {
    v1::SessionRequest request;
    request.mutable_input()->set_stream(v1::STREAM_PROGRAM_INPUT);
    request.mutable_input()->set_offset(offset);
    request.mutable_input()->set_data(data);
    request.mutable_input()->set_last(last);
    call_->Write(request);
  }

  // Output from `offset`, until it ends with `last_words` or the program exits.
  std::string Receive(uint64_t offset, const std::string& last_words) {
    std::string text;
    for (v1::SessionEvent event; !absl::EndsWith(text, last_words) && call_->Read(event);) {
      if (event.has_exited()) return text + "<exit " + std::to_string(event.exited().code()) + ">";
      EXPECT_EQ(event.output().offset(), offset + text.size());
      text += event.output().data();
    }
    return text;
  }

 private:
  std::unique_ptr<AgentClient> agent_;
  std::unique_ptr<SessionCall> call_;
  v1::SessionEvent::Opened opened_;
};

class Protocol : public Workspace {
 protected:
  std::unique_ptr<Client> Start(const Words& arguments) {
    v1::SessionRequest request;
    request.mutable_start()->mutable_program()->mutable_arguments()->Add(arguments.begin(),
                                                                         arguments.end());
    request.mutable_start()->set_grace_seconds(600);
    return std::make_unique<Client>(home(), request);
  }

  std::unique_ptr<Client> Resume(const std::string& id, uint64_t received) {
    v1::SessionRequest request;
    request.mutable_resume()->set_id(id);
    v1::StreamPosition& position = *request.mutable_resume()->add_received();
    position.set_stream(v1::STREAM_PROGRAM_OUTPUT);
    position.set_offset(received);
    return std::make_unique<Client>(home(), request);
  }

  Path Socket() const { return ListFolder(home() / "local/run").at(0) / "socket"; }

  Result Grpcurl(Words options, const std::string& what) {
    options.insert(options.begin(), {CachePath("grpcurl/bin/grpcurl"), "-plaintext"});
    options.insert(options.end(), {"unix://" + Socket().string(), what});
    return RunCommand({.arguments = options, .folder = folder_});
  }
};

TEST_F(Protocol, AnotherClientFindsTheServicesHealthAndHandshake) {
  const auto agent = ConnectLocally(home());
  EXPECT_THAT(Grpcurl({}, "list"),
              Prints(AllOf(HasSubstr("jdbg.v1.Agent"), HasSubstr("jdbg.v1.Files"),
                           HasSubstr("jdbg.v1.Sessions"))));
  EXPECT_THAT(Grpcurl({}, "jdbg.v1.Agent/Hello"),
              Prints(AllOf(HasSubstr("x86_64"), HasSubstr(R"("protocol": 5)"))));
  // Reflection does not describe gRPC's own health service. Status 1 is SERVING.
  Write("work/health.proto", R"(syntax = "proto3"; package grpc.health.v1;
      message Question {} message Answer { int32 status = 1; }
      service Health { rpc Check(Question) returns (Answer); })");
  EXPECT_THAT(Grpcurl({"-proto", "health.proto"}, "grpc.health.v1.Health/Check"),
              Prints(HasSubstr("\"status\": 1")));
}

TEST_F(Protocol, OnlyItsUserCanReachTheSocket) {
  const auto agent = ConnectLocally(home());
  EXPECT_EQ(std::filesystem::status(Socket().parent_path()).permissions(),
            std::filesystem::perms::owner_all);
}

TEST_F(Protocol, AResumedSessionLosesAndDoublesNothing) {
  auto first = Start({"/bin/cat"});
  const std::string id = first->opened().id();
  first->Send(0, "one two ");
  ASSERT_EQ(first->Receive(0, "two "), "one two ");
  first.reset();

  // As if the link had swallowed the second word, and the news that it had been taken.
  const auto second = Resume(id, 4);
  EXPECT_EQ(second->opened().received(0).offset(), 8);
  second->Send(4, "two three", /*last=*/true);
  EXPECT_EQ(second->Receive(4, "never"), "two three<exit 0>");
}

TEST_F(Protocol, TheEndWaitsForAClientThatWasAway) {
  const std::string id = Start({"/bin/sh", "-c", "printf done; exit 3"})->opened().id();
  const auto agent = ConnectLocally(home());
  EXPECT_TRUE(Eventually([&] { return agent->ListSessions().value().sessions(0).has_exit(); }));
  auto client = Resume(id, 0);
  EXPECT_EQ(client->Receive(0, "never"), "done<exit 3>");

  v1::SessionRequest end;
  end.mutable_end();
  client->call().Write(end);
  EXPECT_OK(client->call().Finish());
  EXPECT_TRUE(Eventually([&] { return agent->ListSessions().value().sessions().empty(); }));
}

TEST_F(Protocol, ANewClientTakesOverFromOneThatHasNotNoticed) {
  const auto first = Start({"/bin/cat"});
  const auto second = Resume(first->opened().id(), 0);
  second->Send(0, "mine");
  EXPECT_EQ(second->Receive(0, "mine"), "mine");
  EXPECT_EQ(first->Receive(0, "mine"), "");
}

TEST_F(Protocol, AWrongRequestEndsTheCallButNotTheSession) {
  const auto client = Start({"/bin/sleep", "600"});
  const std::string id = client->opened().id();
  client->Send(5, "after a gap");
  EXPECT_TRUE(absl::IsOutOfRange(client->call().Finish()));

  const auto flooder = Resume(id, 0);
  flooder->Send(0, std::string(kStreamWindowBytes + 1, 'x'));
  EXPECT_TRUE(absl::IsOutOfRange(flooder->call().Finish()));

  EXPECT_TRUE(absl::IsOutOfRange(Resume(id, 99)->call().Finish()));
  EXPECT_TRUE(absl::IsNotFound(Resume("unknown", 0)->call().Finish()));
  EXPECT_TRUE(absl::IsInvalidArgument(Start({})->call().Finish()));
  EXPECT_TRUE(absl::IsInvalidArgument(Client(home(), {}).call().Finish()));
  EXPECT_EQ(Resume(id, 0)->opened().id(), id);
}

}  // namespace
}  // namespace jdbg::test

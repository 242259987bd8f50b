#include "client/lib/ci/rack.h"

#include <algorithm>
#include <future>

#include "absl/strings/str_cat.h"
#include "client/lib/board/lease_messages.h"
#include "client/lib/board/lease_request.h"
#include "proto/protocol.h"

namespace jdbg::ci {
namespace {

absl::StatusOr<Platform> ConnectAndAsk(Transport transport, bool may_ask,
                                       std::unique_ptr<AgentClient>* agent) {
  if (!may_ask) transport.NeverAsk();
  ASSIGN_OR_RETURN(*agent, AgentClient::Connect(transport));
  return Platform::Of(**agent);
}

}  // namespace

Rack::~Rack() {
  is_closing_ = true;
  std::vector<std::jthread> farewells;
  for (Board& board : boards_) {
    if (board.agent == nullptr) continue;
    farewells.emplace_back([&board] {
      // One that is in a queue, or in a deploy, would wait on.
      if (!board.is_ready) {
        if (board.is_held) {
          board.hold->End();
          board.hold->Wait().IgnoreError();
        }
        board.agent->HangUp();
      }
      board.thread = {};
      board.link.reset();
      board.hold.reset();
      board.agent->HangUp();
      board.sampler.reset();
    });
  }
}

absl::StatusOr<AgentClient*> Rack::Connect(const std::vector<Transport>& transports) {
  std::vector<std::future<absl::StatusOr<Platform>>> answers;
  for (const Transport& transport : transports) {
    Board& board = boards_.emplace_back();
    board.target = transport.target().name();
    // Several prompts at once would fight over the terminal.
    answers.push_back(std::async(std::launch::async, ConnectAndAsk, transport,
                                 transports.size() == 1, &board.agent));
  }
  AgentClient* first = nullptr;
  std::string kind;
  auto answer = answers.begin();
  for (Board& board : boards_) {
    const absl::StatusOr<Platform> platform = (answer++)->get();
    if (!platform.ok()) {
      Lose(board, platform.status());
    } else if (first == nullptr) {
      first = board.agent.get();
      kind = platform->Describe();
    } else if (platform->Describe() != kind) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", first->target().name(), "' (", kind, ") and '", board.target, "' (",
                       platform->Describe(),
                       ") need different builds\nRun `jdbg test` once for each kind of board."));
    }
  }
  if (first == nullptr) return NoneLeft();
  return first;
}

absl::Status Rack::Prepare(Provisions provisions, int cancel_fd) {
  provisions_ = std::move(provisions);
  for (Board& board : boards_) {
    if (!IsLost(board)) board.thread = std::jthread([this, &board] { Lose(board, Join(board)); });
  }
  const auto is_lost = [this](const Board& board) { return IsLost(board); };
  const auto is_settled = [this](const Board& board) {
    return board.is_ready || board.is_queued || IsLost(board);
  };
  while (Working().empty() || !std::ranges::all_of(boards_, is_settled)) {
    if (std::ranges::all_of(boards_, is_lost)) return NoneLeft();
    if (WaitReadable({cancel_fd}, absl::Milliseconds(10))) return absl::CancelledError();
  }
  return absl::OkStatus();
}

absl::Status Rack::Join(Board& board) {
  v1::StartSession start;
  start.mutable_hold();
  start.set_grace_seconds(provisions_->grace_seconds);
  ASSIGN_OR_RETURN(*start.mutable_lease(),
                   MakeLeaseRequest(*board.agent, provisions_->settings, "test", {}));
  const auto on_lease = [&board,
                         show = ShowLeaseEvents(*board.agent)](const v1::LeaseEvent& event) {
    board.is_queued = event.has_waiting() && event.waiting().has_holder();
    show(event);
  };
  const auto on_end = [this, &board](const RemoteSession::Outcome& outcome) {
    Lose(board,
         outcome.ok() ? absl::AbortedError("its hold was ended on the board") : outcome.status());
  };
  ASSIGN_OR_RETURN(board.hold, RemoteSession::Start(*board.agent, start,
                                                    {.on_end = on_end, .on_lease = on_lease}));
  board.is_held = true;
  board.sampler.emplace(*board.agent);
  if (const absl::Status sent = SendFiles(board); !sent.ok()) {
    Lose(board, sent);
    board.hold->End();
    return sent;
  }
  WarnIfFaultsGoUnseen(board);
  suite::Board ready;
  ready.set_hold(board.hold->opened().id());
  board.is_ready = true;
  return Save(ready, suite_.BoardFile(board.target));
}

// Each test's own warnings go to its report only, and come after it has run.
void Rack::WarnIfFaultsGoUnseen(Board& board) const {
  if (!provisions_->catch_faults) return;
  const Launch launch{.program = "/bin/true",
                      .variables = provisions_->variables,
                      .folder = "/",
                      .grace_seconds = provisions_->grace_seconds};
  v1::StartSession start = launch.SessionSettings();
  *start.mutable_program() = launch.Process(board.agent->login_environment());
  *start.mutable_catch_faults() = *provisions_->catch_faults;
  const auto warn = [&](const std::string& warning) {
    board.agent->job().Warn(absl::StrCat("on '", board.target, "', ", warning));
  };
  const auto session = RemoteSession::Start(*board.agent, start, {.on_warning = warn});
  // Ending it early would shorten the wait for a lost link. The tests report any failure.
  if (session.ok()) (*session)->Wait().IgnoreError();
}

absl::Status Rack::SendFiles(Board& board) {
  AgentClient& agent = *board.agent;
  std::string seen;
  const absl::Status read =
      agent.Download(alias_.Enter(suite_.marker()), [&](const v1::ReadResponse& part) {
        seen += part.content();
        return absl::OkStatus();
      });
  // A target on this machine uses the project where it is.
  if (read.ok() && seen == ReadFile(suite_.marker()).value_or("")) return absl::OkStatus();
  DeployOptions unchecked = provisions_->deploy;
  unchecked.preflight.reset();
  unchecked.provenance.Clear();
  unchecked.clears_leftovers = false;
  std::call_once(has_told_left_out_, [&] {
    if (!provisions_->left_out.empty()) agent.job().Tell(provisions_->left_out);
  });
  absl::StatusOr<v1::DeployReport> sent;
  RETURN_IF_ERROR(agent.WithReconnect([&] {
    RETURN_IF_ERROR(Deploy(agent, provisions_->data, unchecked).status());
    return (sent = Deploy(agent, provisions_->built, provisions_->deploy)).status();
  }));
  ASSIGN_OR_RETURN(board.link,
                   alias_.MakeOnBoard(agent, sent->folder(), provisions_->grace_seconds));
  return absl::OkStatus();
}

void Rack::Lose(const Board& board, const absl::Status& cause) const {
  if (cause.ok() || is_closing_) return;
  suite_.MarkLost(board.target, cause.message());
}

absl::Status Rack::NoneLeft() const {
  if (boards_.size() == 1)
    return absl::UnavailableError(suite_.WhyLost(boards_.front().target).value_or(""));
  return absl::UnavailableError("none of the boards can be used\nFix one of the causes above.");
}

void Rack::AddSamples(v1::TestResult& test, absl::Time start) const {
  for (const Board& board : boards_) {
    if (board.target == test.target() && board.is_ready && board.sampler)
      board.sampler->AddTo(test, start);
  }
}

std::vector<AgentClient*> Rack::Working() const {
  std::vector<AgentClient*> agents;
  for (const Board& board : boards_) {
    if (board.is_ready && !IsLost(board)) agents.push_back(board.agent.get());
  }
  return agents;
}

}  // namespace jdbg::ci

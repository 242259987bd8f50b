#include "client/ops/doctor/kernel_proof.h"

#include <mutex>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "client/debug/session/session.h"
#include "client/lib/board/lease_messages.h"
#include "client/lib/board/lease_request.h"
#include "client/lib/build/compilers.h"
#include "client/ops/doctor/board_checks.h"
#include "proto/fields.h"
#include "proto/findings.h"

namespace jdbg::doctor {
namespace {

constexpr const char* kSource =
#include "client/ops/doctor/proof.cu.inc"
    ;
// Enough for nvcc, or cuda-gdb's start, on a Nano.
constexpr absl::Duration kTimeout = absl::Minutes(3);

std::string FirstLine(absl::string_view text) {
  const std::vector<std::string> lines = SplitLines(absl::StripAsciiWhitespace(text));
  return lines.empty() ? "no message" : lines.front();
}

absl::Status RunOnBoard(AgentClient& agent, const Path& folder,
                        const std::vector<std::string>& words) {
  Environment environment = agent.login_environment();
  environment["PATH"] += ":/usr/local/cuda/bin";
  v1::StartSession start;
  *start.mutable_program()->mutable_arguments() = ToField(words);
  *start.mutable_program()->mutable_environment() = ToField(environment);
  start.mutable_program()->set_folder(folder);
  std::string printed;
  const auto keep = [&](v1::Stream /*stream*/, absl::string_view text) {
    absl::StrAppend(&printed, text);
  };
  ASSIGN_OR_RETURN(const auto session, RemoteSession::Start(agent, start, {.on_output = keep}));
  ASSIGN_OR_RETURN(const ExitStatus exit, session->WaitFor(kTimeout).value_or(
                                              absl::DeadlineExceededError("it takes too long")));
  return exit.ok() ? absl::OkStatus() : absl::FailedPreconditionError(printed);
}

absl::Status BuildOnHost(AgentClient& agent, const Path& folder, std::vector<std::string> words) {
  ASSIGN_OR_RETURN(const Platform platform, Platform::Of(agent));
  ASSIGN_OR_RETURN(const Compilers compilers, Compilers::Choose(platform));
  RETURN_IF_ERROR(compilers.cuda_obstacle);
  const std::vector<std::string> nvcc = compilers.NvccCommand();
  words.insert(words.erase(words.begin()), nvcc.begin(), nvcc.end());
  ASSIGN_OR_RETURN(const CommandResult result,
                   RunAndCapture({.arguments = words, .folder = folder}, kTimeout));
  return result.exit.ok() ? absl::OkStatus() : absl::FailedPreconditionError(result.errors);
}

// Leaves the program `proof` in the board's `folder`.
absl::Status Build(AgentClient& agent, uint32_t sm, const Path& folder) {
  const std::vector<std::string> nvcc = {"nvcc", "-g",    "-G",      absl::StrCat("-arch=sm_", sm),
                                         "-o",   "proof", "proof.cu"};
  ASSIGN_OR_RETURN(const TempFolder here,
                   TempFolder::Create(std::filesystem::temp_directory_path()));
  RETURN_IF_ERROR(WriteFileAtomically(here.path() / "proof.cu", kSource));
  RETURN_IF_ERROR(agent.Upload(here.path() / "proof.cu", folder / "proof.cu"));
  const absl::Status on_board = RunOnBoard(agent, folder, nvcc);
  if (on_board.ok()) return on_board;
  const absl::Status on_host = BuildOnHost(agent, here.path(), nvcc);
  if (!on_host.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot build a kernel: ", FirstLine(on_board.message()),
                     "; and here: ", FirstLine(on_host.message())));
  }
  RETURN_IF_ERROR(agent.Upload(here.path() / "proof", folder / "proof"));
  return RunOnBoard(agent, folder, {"chmod", "+x", "proof"});
}

absl::StatusOr<v1::Finding> Debug(debug::SessionPlan plan) {
  // These are read once the session has ended.
  std::string printed;
  v1::DebugEvent stop;
  const auto sink = [&](const debug::Event& event, const std::stop_token& /*ending*/) {
    if (const auto* text = std::get_if<debug::Text>(&event)) {
      if (text->source >= debug::Text::Source::kProgram) printed += text->text;
    } else if (const auto& news = std::get<v1::DebugEvent>(event);
               news.has_stopped() || news.has_exited()) {
      stop = news;
    }
  };
  ASSIGN_OR_RETURN(const auto session, debug::Session::Open(std::move(plan), {.sink = sink}));
  const Wakeup done;
  const std::jthread timer([&] {
    if (!WaitReadable({done.fd()}, kTimeout)) session->RequestEnd();
  });
  v1::CommandRequest run;
  run.set_command("break jdbgProof\nrun");
  run.set_wait(true);
  absl::Status status = session->Start().status();
  if (status.ok()) status = session->Execute(run).status();
  done.Raise();
  session->End();
  if (absl::IsCancelled(status)) return absl::DeadlineExceededError("the debugger hung");
  RETURN_IF_ERROR(status);
  if (stop.stopped().thread().has_gpu())
    return Passed(kProofCheck, "a breakpoint in a tiny kernel stopped a GPU thread");
  if (stop.has_exited() && stop.exited().code() == 0) {
    return absl::FailedPreconditionError(
        "a tiny kernel ran through its breakpoint\nCheck that the driver, its debugger back end "
        "and cuda-gdb are from the same release.");
  }
  return absl::FailedPreconditionError("a tiny program did not reach its kernel: " +
                                       FirstLine(printed));
}

absl::StatusOr<v1::Finding> Prove(AgentClient& agent, const BoardOptions& options) {
  // The plan does not own the agent.
  debug::SessionPlan debugging{.agent =
                                   std::shared_ptr<AgentClient>(std::shared_ptr<void>(), &agent)};
  ASSIGN_OR_RETURN(debugging.choice, debug::ChooseDebugger(agent, ""));
  if (!debugging.choice.can_stop_in_kernels)
    return Skipped(kProofCheck, "it needs a GPU and cuda-gdb");
  Launch& launch = debugging.launch;
  ASSIGN_OR_RETURN(launch.lease, MakeLeaseRequest(agent, options, "doctor", debugging.choice.gpus));

  // This session has the folder, and the board for both the build and the debugger.
  v1::StartSession hold = launch.SessionSettings();
  hold.mutable_hold();
  const auto held = RemoteSession::Start(agent, hold, {.on_lease = ShowLeaseEvents(agent)});
  if (absl::IsDeadlineExceeded(held.status())) {
    return Explained(kProofCheck, v1::Finding::SEVERITY_SKIPPED, held.status().message());
  }
  RETURN_IF_ERROR(held.status());
  launch.folder = (*held)->opened().scratch_folder();
  launch.program = launch.folder / "proof";
  if (const absl::Status built = Build(agent, debugging.choice.gpus.front().sm(), launch.folder);
      !built.ok()) {
    return Skipped(kProofCheck, FirstLine(built.message()),
                   "Install the CUDA toolkit on the board.");
  }
  return Debug(std::move(debugging));
}

}  // namespace

v1::Finding ProveKernelStop(AgentClient& agent, const v1::DescribeResponse& board,
                            BoardOptions options) {
  if (IsDesktopInTheWay(board, options) && !options.stop_display.value_or(false)) {
    return Skipped(kProofCheck, "it would stop the desktop",
                   "To allow that: jdbg doctor --display stop");
  }
  options.wait_seconds = options.wait_seconds.value_or(0);
  const absl::StatusOr<v1::Finding> proof = Prove(agent, options);
  if (proof.ok()) return *proof;
  v1::Finding finding =
      Explained(kProofCheck, v1::Finding::SEVERITY_ERROR, proof.status().message());
  if (finding.fix().empty())
    finding.set_fix("See what `sudo dmesg` on the board says of the GPU's driver.");
  return finding;
}

}  // namespace jdbg::doctor

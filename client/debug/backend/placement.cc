#include "client/debug/backend/placement.h"

#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/elf_image.h"
#include "base/text.h"
#include "client/lib/project/resources.h"
#include "proto/fields.h"

namespace jdbg::debug {
namespace {

// cuda-gdb takes a few hundred megabytes of it, and a Jetson's GPU has no other.
constexpr uint64_t kMemoryWanted = 500'000'000;

// Some distributions build it for their own CPU alone.
bool KnowsCpu(const v1::Debugger& debugger, const std::string& architecture) {
  if (architecture == HostArchitecture()) return true;
  const absl::StatusOr<CommandResult> tried =
      RunAndCapture({.arguments = {debugger.path(), "--nx", "--batch", "-ex",
                                   architecture == "aarch64" ? "set architecture aarch64"
                                                             : "set architecture arm"}},
                    absl::Seconds(60));
  return tried.ok() && tried->exit.ok();
}

// Empty if it fits.
std::string Misfit(const v1::Debugger& debugger, const v1::Debugger& server,
                   const std::string& architecture) {
  if (!debugger.problem().empty()) return debugger.problem();
  if (!debugger.cuda()) return debugger.path() + " is plain gdb";
  // Two versions hang, or kill the program, without saying why.
  if (debugger.version() != server.version()) {
    return absl::StrCat(debugger.path(), " is of CUDA ", debugger.version());
  }
  if (KnowsCpu(debugger, architecture)) return "";
  return absl::StrCat(debugger.path(), " was built without ", architecture);
}

absl::StatusOr<DebuggerChoice> PlaceOnHost(AgentClient& board, const Launch& launch,
                                           const PlacementRequest& request) {
  const std::string& name = board.target().name();
  v1::DescribeRequest question;
  question.set_gpus(true);
  question.set_gpu_access(true);
  question.set_debug_servers(true);
  *question.mutable_environment() = ToField(launch.variables);
  ASSIGN_OR_RETURN(const v1::DescribeResponse there, board.Describe(question));
  std::vector<v1::Debugger> servers;
  std::string problems;
  for (const v1::Debugger& server : there.debug_servers()) {
    if (server.problem().empty()) {
      servers.push_back(server);
    } else {
      absl::StrAppend(&problems, "\n", server.problem());
    }
  }
  if (servers.empty()) {
    return absl::NotFoundError(
        absl::StrCat("'", name, "' has no cuda-gdbserver that works", problems,
                     "\nInstall the package cuda-gdb-X-Y there",
                     request.is_for_jdbg_gdb ? "." : ", or use --debugger-on board."));
  }

  ASSIGN_OR_RETURN(std::shared_ptr<AgentClient> host, request.connect_to_host());
  question.Clear();
  question.set_debuggers(true);
  question.set_all_debuggers(true);
  question.set_only_debugger(request.debugger);
  ASSIGN_OR_RETURN(const v1::DescribeResponse here, host->Describe(question));
  for (const v1::Debugger& server : servers) {
    for (const v1::Debugger& debugger : here.debuggers()) {
      const std::string misfit = Misfit(debugger, server, board.hello().architecture());
      if (misfit.empty()) {
        DebuggerChoice choice = ChoiceOf(debugger, there, name);
        choice.host = std::move(host);
        choice.server = server;
        return choice;
      }
      if (&server == &servers.front()) absl::StrAppend(&problems, "\n", misfit);
    }
  }
  const std::string& version = servers.front().version();
  return absl::NotFoundError(absl::StrCat(
      "cuda-gdbserver on '", name, "' is of CUDA ", version, ", and no cuda-gdb here fits it",
      problems, "\nInstall NVIDIA's cuda-gdb-", absl::StrReplaceAll(version, {{".", "-"}}),
      request.is_for_jdbg_gdb
          ? " here, or name one in $JDBG_CUDA_GDB."
          : " here, name one with --debugger PATH, or use --debugger-on board."));
}

bool HasSymbolsOnlyHere(AgentClient& board, const Path& program, const SymbolStore& symbols) {
  const absl::StatusOr<std::vector<BoardFile>> files = board.Identify({program});
  if (!files.ok() || files->front().has_debug_information()) return false;
  const std::optional<Path> original =
      symbols.FindOriginal(files->front().build_id(), files->front().size());
  const absl::StatusOr<ElfImage> image = ElfImage::Open(original.value_or(""));
  return image.ok() && image->HasDebugInformation();
}

// Empty if the board is the better place.
std::string ReasonToLeaveBoard(const absl::StatusOr<DebuggerChoice>& on_board, bool is_stripped) {
  if (!on_board.ok() || !on_board->debugger.cuda()) return "the board has no cuda-gdb that works";
  if (is_stripped) return "only this machine has the program's symbols";
  const uint64_t memory = on_board->available_memory_bytes;
  if (memory == 0 || memory >= kMemoryWanted) return "";
  return absl::StrCat("the board has only ", FormatBytes(memory), " of memory left");
}

}  // namespace

absl::StatusOr<DebuggerChoice> PlaceDebugger(AgentClient& board, const Launch& launch,
                                             const PlacementRequest& request) {
  if (request.placement != Placement::kAuto || !request.debugger.empty()) {
    ASSIGN_OR_RETURN(DebuggerChoice choice,
                     request.placement == Placement::kHost
                         ? PlaceOnHost(board, launch, request)
                         : ChooseDebugger(board, request.debugger, launch.variables));
    choice.reason = "you asked for that";
    return choice;
  }
  std::future<bool> is_stripped = std::async(std::launch::async, HasSymbolsOnlyHere,
                                             std::ref(board), launch.program, request.symbols);
  absl::StatusOr<DebuggerChoice> on_board = ChooseDebugger(board, "", launch.variables);
  const std::string reason = ReasonToLeaveBoard(on_board, is_stripped.get());
  if (reason.empty()) return on_board;
  absl::StatusOr<DebuggerChoice> on_host = PlaceOnHost(board, launch, request);
  if (on_host.ok()) {
    on_host->reason = reason;
    return on_host;
  }
  if (on_board.ok()) {
    on_board->reason = absl::StrCat(reason, ", but this machine has no suitable one either: ",
                                    SplitLines(on_host.status().message()).front());
  }
  return on_board;
}

}  // namespace jdbg::debug

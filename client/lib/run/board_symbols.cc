#include "client/lib/run/board_symbols.h"

#include <map>

#include "base/temp_folder.h"
#include "client/lib/faults/host_frames.h"
#include "client/lib/faults/host_view.h"
#include "recorder/reader.h"

namespace jdbg {

bool FetchMissingSymbols(AgentClient& agent, const v1::Explanation& explanation,
                         const SymbolStore& symbols) {
  constexpr uint64_t kMaxBytes = 256 << 20;
  std::map<std::string, std::string> ids_by_path;
  const auto note = [&](const faults::Frames& frames) {
    for (const v1::Frame& frame : frames) {
      if (!frame.build_id().empty() && !recorder::IsThirdParty(frame.module()) &&
          !symbols.Find(frame.build_id()))
        ids_by_path[frame.module()] = frame.build_id();
    }
  };
  note(explanation.cpu_crash().frames());
  for (const v1::HostLaunch* launch : faults::ListLaunches(explanation)) {
    note(launch->library_frames());
    note(launch->frames());
  }
  for (const auto& refusal : explanation.refused_launches()) note(refusal.launch().frames());
  for (const v1::CpuThreadGroup& group : explanation.cpu_threads()) note(group.frames());
  if (ids_by_path.empty()) return false;

  std::vector<std::string> paths;
  paths.reserve(ids_by_path.size());
  for (const auto& [path, id] : ids_by_path) paths.push_back(path);
  const absl::StatusOr<std::vector<BoardFile>> files = agent.Identify(paths);
  const absl::StatusOr<TempFolder> work =
      TempFolder::Create(std::filesystem::temp_directory_path());
  bool has_fetched = false;
  for (size_t i = 0; files.ok() && work.ok() && i < paths.size(); ++i) {
    const BoardFile& file = (*files)[i];
    const Path copy = work->path() / Path(paths[i]).filename();
    has_fetched |= file.build_id() == ids_by_path[paths[i]] && file.has_debug_information() &&
                   file.size() <= kMaxBytes && agent.DownloadTo(paths[i], copy).ok() &&
                   symbols.Add(copy, {}).ok();
  }
  if (has_fetched) symbols.EnforceCap();
  return has_fetched;
}

}  // namespace jdbg

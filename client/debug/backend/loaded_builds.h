#ifndef JDBG_CLIENT_DEBUG_BACKEND_LOADED_BUILDS_H_
#define JDBG_CLIENT_DEBUG_BACKEND_LOADED_BUILDS_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/agent_client.h"

namespace jdbg::debug {

// The builds that a process had loaded, where the board's files of those names may be other builds
// by now. A debugger that read those would show wrong frames, and set breakpoints in wrong places.
struct LoadedBuilds {
  // `files` are the paths that the process loaded, and `build_ids` those of what it found there.
  static absl::StatusOr<LoadedBuilds> Find(AgentClient& board, const SymbolStore& symbols,
                                           const std::vector<std::string>& files,
                                           const std::vector<std::string>& build_ids);

  // Sends the copies to the debugger's scratch folder. Returns the console commands that make it
  // use them.
  absl::StatusOr<std::vector<std::string>> Provide(AgentClient& board, const Path& scratch_folder,
                                                   const std::string& recorder_folder,
                                                   const ProgressCallback& on_progress) const;

  // The symbol store's copy, if the board lacks the program or its symbols.
  Path program_copy;
  // By the name that the loader knows.
  std::map<std::string, Path> library_copies;
  // The libraries that are left without symbols.
  std::vector<std::string> lost_libraries;
  // On the board, for the other libraries.
  std::set<std::string> library_folders;
  // For the scratch folder, in place of a folder that also has a lost library.
  std::map<std::string, Path> library_links;
};

// The paths of the files that a CPU core file's process had mapped.
std::vector<std::string> ListFilesInCore(const Path& core);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_LOADED_BUILDS_H_

#ifndef JDBG_CLIENT_LIB_REMOTE_BOARD_ROOT_H_
#define JDBG_CLIENT_LIB_REMOTE_BOARD_ROOT_H_

#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/agent_client.h"

namespace jdbg::remote {

// A folder that stands for the board's root, with the programs and libraries that a debugger on the
// host reads. Each is a link to the symbol store's copy, or into a cache by build-id. Thread-safe.
class BoardRoot {
 public:
  struct Options {
    Path folder;
    // Where the program starts, on the board. Relative paths begin there.
    Path working_folder;
    Path jdbg_home;
    ProgressCallback on_progress;
  };

  BoardRoot(AgentClient& board, Options options) : board_(board), options_(std::move(options)) {}

  const Path& folder() const { return options_.folder; }
  Path At(const Path& board_path) const;

  // Begins anew, with the program and its loader. Returns the size of the program's pointers.
  absl::StatusOr<size_t> ProvideProgram(const Path& program);
  // Adds those that it lacks. One that the board lacks too is left out.
  absl::Status Provide(const std::vector<std::string>& board_paths);

 private:
  absl::Status MakeWay(const Path& board_folder) const;
  absl::StatusOr<Path> CopyOf(const BoardFile& file);
  absl::Status FetchTo(const BoardFile& file, const Path& copy);

  AgentClient& board_;
  const Options options_;
  std::mutex mutex_;
  std::set<std::string> provided_;
};

}  // namespace jdbg::remote

#endif  // JDBG_CLIENT_LIB_REMOTE_BOARD_ROOT_H_

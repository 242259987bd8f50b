#ifndef JDBG_CLIENT_DEBUG_BACKEND_KNOWN_BUILDS_H_
#define JDBG_CLIENT_DEBUG_BACKEND_KNOWN_BUILDS_H_

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/debug/backend/backend.h"
#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/agent_client.h"

namespace jdbg::debug {

// What the host's symbol store knows of the program and its libraries. Those that jdbg did not
// deploy are not there, and count for nothing.
class KnownBuilds {
 public:
  KnownBuilds(Backend& backend, std::optional<SymbolStore> symbols)
      : backend_(backend), symbols_(std::move(symbols)) {}

  // Never blocks. The board is asked about it when there is a need.
  void Add(const std::string& board_path);
  void Add(const BoardFile& file);
  void Clear();

  // Whether there is GPU code, and none of it has lines of this source file.
  bool LacksGpuLinesOf(const std::string& source);
  // Whether one is linked to a large library of NVIDIA's or the like.
  bool NeedKnownLibrary();
  // Whether this file of the host's has been saved since the newest of them was built.
  bool AreOlderThan(const Path& source);

 private:
  struct Build {
    Path file;
    int64_t built = 0;
  };

  std::vector<Build> All();

  Backend& backend_;
  const std::optional<SymbolStore> symbols_;

  std::vector<std::string> unidentified_;
  // By build-id.
  std::map<std::string, Build> builds_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_KNOWN_BUILDS_H_

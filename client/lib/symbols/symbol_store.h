#ifndef JDBG_CLIENT_LIB_SYMBOLS_SYMBOL_STORE_H_
#define JDBG_CLIENT_LIB_SYMBOLS_SYMBOL_STORE_H_

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg {

// A copy of each program and library that was deployed, by build-id. A crash can then be explained
// after a rebuild, and though the board's copy is stripped.
class SymbolStore {
 public:
  static constexpr uint64_t kDefaultCapBytes = 4'000'000'000;

  explicit SymbolStore(const Path& jdbg_home, uint64_t cap_bytes = kDefaultCapBytes)
      : folder_(jdbg_home / "symbols"), cap_bytes_(cap_bytes) {}

  // Does nothing for a file without a build-id. A stripped copy never replaces one with symbols.
  absl::Status Add(const Path& file, const Path& project_root) const;

  // Removes the builds that were deployed longest ago, until the rest fit.
  void EnforceCap() const;

  // Where to keep the stripped copy of a file, given that file's digest in hex.
  Path StrippedCopy(const std::string& build_id, const std::string& digest) const;
  // The build's file of that size, stripped or not.
  std::optional<Path> FindCopy(const std::string& build_id, uint64_t size) const;

  // The build with all its symbols. Nothing if the store's is smaller than a copy known elsewhere.
  std::optional<Path> FindOriginal(const std::string& build_id, uint64_t size_elsewhere) const;

  // Adds the files under `root` that are builds of the frames' modules, as the original of one that
  // was stripped before its deploy is.
  void Gather(const Path& root, const std::vector<v1::Frame>& frames) const;

  // The files of the builds that were deployed last, the latest first.
  std::vector<Path> ListLatest(size_t count) const;

  std::optional<v1::SymbolRecord> Find(const std::string& build_id) const;

  // `frame` has a build-id and an address in that file. Returns it with its function and line,
  // after the calls inlined there; or as it is, if the store lacks the file.
  std::vector<v1::Frame> Symbolize(const v1::Frame& frame) const;

  // The frames that an optimised build has left out between these two, the innermost first. They
  // have no lines yet.
  std::vector<v1::Frame> FindFramesBetween(const v1::Frame& inner, const v1::Frame& caller) const;

 private:
  Path folder_;
  uint64_t cap_bytes_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_SYMBOL_STORE_H_

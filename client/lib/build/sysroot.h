#ifndef JDBG_CLIENT_LIB_BUILD_SYSROOT_H_
#define JDBG_CLIENT_LIB_BUILD_SYSROOT_H_

// The host's mirror of the headers and libraries on a board.

#include <string>
#include <vector>

#include "client/lib/build/platform.h"
#include "jdbg/v1/reports.pb.h"

namespace jdbg {

class Sysroot {
 public:
  Sysroot(const Path& jdbg_home, const std::string& target)
      : folder_(jdbg_home / "sysroots" / target) {}

  // Stands for the board's root.
  Path root() const { return folder_ / "root"; }

  // Brings the mirror up to date. `more_folders` are taken whole, now and from now on.
  absl::StatusOr<v1::SysrootReport> Update(AgentClient& agent, const Platform& platform,
                                           const std::vector<std::string>& more_folders) const;

  bool exists() const;
  // Whether it is whole, of this board as it is now, and has these folders.
  bool IsUsable(const Platform& platform, const std::vector<std::string>& more_folders) const;

  // It changes whenever the mirror does.
  static std::string RevisionOf(const Path& root);

  absl::Status Remove() const { return RemoveTree(folder_); }

 private:
  const Path folder_;
};

// The folders of a mirror that a compiler must be told of.
struct SysrootLayout {
  // Fails if the board has no compiler's headers and libraries installed.
  static absl::StatusOr<SysrootLayout> Of(const Platform& platform);

  // Of the board's newest g++: "9".
  std::string gcc_version;
  std::vector<Path> cxx_headers;
  std::vector<Path> c_headers;
  std::vector<Path> libraries;
  // Where the libraries' own libraries may be, too.
  std::vector<Path> more_libraries;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_SYSROOT_H_

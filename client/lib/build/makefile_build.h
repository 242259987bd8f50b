#ifndef JDBG_CLIENT_LIB_BUILD_MAKEFILE_BUILD_H_
#define JDBG_CLIENT_LIB_BUILD_MAKEFILE_BUILD_H_

// A folder with a Makefile and no settings.

#include <set>
#include <string>
#include <vector>

#include "client/lib/build/sources.h"

namespace jdbg {

absl::Status MakeFailed();

class MakefileBuild {
 public:
  static absl::StatusOr<MakefileBuild> Of(const Project& project);

  // The project's files, and its neighbours', by their places under the folder that holds them all.
  const std::vector<Root>& sources() const { return sources_; }
  // That of the project's root.
  const Path& place() const { return place_; }

  // make, with the user's options.
  std::vector<std::string> Command() const;

  // Few Makefiles know their headers, so a change of this must build everything again.
  std::string Identity() const;

  // Makes `tree` a private copy of those, so that the user's own objects and programs stay.
  absl::Status UpdateCopy(const Path& tree) const;
  // After make, which would write through them: makes links of the sources that it has left alone,
  // so that an editor that opens one changes the real file. Returns false if the user has edited
  // one meanwhile, which its object's time may hide.
  bool LinkSources(const Path& tree) const;

  // These take a path relative to the project's root.
  bool IsSource(const Path& path) const {
    return places_.contains(place_ / path) && !targets_.contains(path);
  }
  // By make, in the copy whose project is at `root`.
  bool WasRewritten(const Path& path, const Path& root) const;

 private:
  BuildSettings settings_;
  std::vector<Root> sources_;
  Path root_;
  Path place_;
  std::set<Path> places_;
  // Data files that the Makefile has a rule for. The user's own make may have left them.
  std::set<Path> targets_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_MAKEFILE_BUILD_H_

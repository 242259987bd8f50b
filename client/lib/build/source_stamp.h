#ifndef JDBG_CLIENT_LIB_BUILD_SOURCE_STAMP_H_
#define JDBG_CLIENT_LIB_BUILD_SOURCE_STAMP_H_

#include <string>

#include "client/lib/project/project.h"

namespace jdbg {

// A digest of the sizes and times of all that a build reads. It has two parts, because a save
// during a build must count as a change, and what the build itself writes must not.
class SourceStamp {
 public:
  // Before the build: looks at the project's files.
  explicit SourceStamp(const Project& project);

  // It changes when a file is added or removed, or one that no compiler reads is edited.
  const std::string& data() const { return data_; }

  // Whether a source has been replaced by one with an older time, as by `cp -p` or `mv`, since the
  // last build. make and ninja would not notice.
  bool HasBackdatedSource(const Path& build_folder) const;

  // After the build: lists the other files that the compilers read, such as a library's headers.
  void SaveOtherInputs(const Path& build_folder, const std::string& alias_prefix) const;

  // Adds those files, and the paths to deploy.
  std::string Finish(const Path& build_folder) const;

 private:
  const Project& project_;
  std::string before_;
  std::string data_;
  // For a build command, whose compilers leave no list.
  std::vector<std::string> compiled_sources_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_BUILD_SOURCE_STAMP_H_

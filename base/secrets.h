#ifndef JDBG_BASE_SECRETS_H_
#define JDBG_BASE_SECRETS_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/environment.h"
#include "base/files.h"

namespace jdbg {

// The values of variables whose names say that they are secret, and passwords in URLs.
class Secrets {
 public:
  explicit Secrets(const std::vector<Environment>& environments);

  // Those of a command line or a list of variables: NAME=VALUE, --password VALUE, and URLs.
  void AddFromWords(const std::vector<std::string>& words);

  void AddFromEnvironment(const Environment& environment);

  bool has_any() const { return !replacements_.empty(); }

  // Each becomes three stars.
  std::string Hide(absl::string_view text) const;
  // For a dump or a core file: overwrites them with stars, and also each whole entry of the
  // program's `environment`. Nothing moves, so a debugger still reads the file.
  absl::Status HideInMemory(const Path& file, const std::vector<std::string>& environment) const;

 private:
  void AddVariable(const std::string& name, const std::string& value);
  void Add(const std::string& value);

  std::map<std::string, std::string> replacements_;
};

}  // namespace jdbg

#endif  // JDBG_BASE_SECRETS_H_

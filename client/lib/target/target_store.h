#ifndef JDBG_CLIENT_LIB_TARGET_TARGET_STORE_H_
#define JDBG_CLIENT_LIB_TARGET_TARGET_STORE_H_

#include <string>
#include <utility>
#include <vector>

#include "base/files.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg {

inline constexpr const char* kLocalTarget = "local";

// The boards that the user has added, one file each.
class TargetStore {
 public:
  explicit TargetStore(Path jdbg_home) : home_(std::move(jdbg_home)) {}

  static absl::Status CheckNewName(const std::string& name);

  // In order, and without the built-in `local`.
  std::vector<std::string> Names() const;
  absl::StatusOr<v1::Target> Load(const std::string& name) const;
  absl::Status Save(v1::Target target) const;
  absl::Status Remove(const std::string& name) const;

  // The first that is given of `from_flag`, $JDBG_TARGET and `from_project`; else the only target
  // added, or `local` if none is. With several it is empty, and Load then asks for a choice.
  std::string ChooseName(const std::string& from_flag, const std::string& from_project) const;

 private:
  Path File(const std::string& name) const { return home_ / "targets" / (name + ".json"); }

  Path home_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_TARGET_STORE_H_

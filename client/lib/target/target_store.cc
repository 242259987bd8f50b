#include "client/lib/target/target_store.h"

#include <re2/re2.h>
#include <sys/stat.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/environment.h"
#include "client/lib/project/resources.h"
#include "proto/json.h"

namespace jdbg {
namespace {

constexpr uint32_t kTargetFormat = 1;

bool IsValidName(const std::string& name) {
  static const LazyRE2 kName = {"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"};
  return RE2::FullMatch(name, *kName);
}

}  // namespace

absl::Status TargetStore::CheckNewName(const std::string& name) {
  if (name == kLocalTarget) {
    return absl::InvalidArgumentError("the target 'local' is built in\nChoose another name.");
  }
  if (IsValidName(name)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "'", name,
      "' cannot name a target\nUse up to 64 letters, digits, dots, dashes and underscores, and "
      "give the address after it: jdbg target add orin USER@HOST"));
}

std::vector<std::string> TargetStore::Names() const {
  std::vector<std::string> names;
  for (const Path& file : ListFolder(home_ / "targets")) {
    if (file.extension() == ".json" && CheckNewName(file.stem()).ok()) names.push_back(file.stem());
  }
  return names;
}

absl::StatusOr<v1::Target> TargetStore::Load(const std::string& name) const {
  v1::Target target;
  if (name == kLocalTarget) {
    target.set_name(name);
    target.mutable_local();
    target.set_architecture(HostArchitecture());
    target.set_agent_home(home_ / kLocalTarget);
    return target;
  }
  if (!IsValidName(name) || !IsFile(File(name))) {
    std::vector<std::string> known = Names();
    known.emplace_back(kLocalTarget);
    if (name.empty()) {
      return absl::FailedPreconditionError(absl::StrCat(
          "there are several targets, and none is chosen\nGive -t with one of ",
          absl::StrJoin(known, ", "), "; or set JDBG_TARGET, or `target` in jdbg.toml."));
    }
    if (absl::StrContains(name, ','))
      return absl::InvalidArgumentError("this command takes one target, not '" + name +
                                        "'\nName one.");
    return absl::NotFoundError(absl::StrCat("there is no target '", name, "'\nChoose one of ",
                                            absl::StrJoin(known, ", "),
                                            "; or add it with `jdbg target add NAME USER@HOST`."));
  }
  ASSIGN_OR_RETURN(const std::string json, ReadFile(File(name)));
  const bool parsed = ParseJson(json, target);
  if (parsed && target.format_version() > kTargetFormat) {
    return absl::FailedPreconditionError(File(name).string() +
                                         " was written by a newer jdbg\nUpgrade jdbg.");
  }
  if (!parsed || !(target.has_ssh() || target.has_via()) || target.agent_home().empty()) {
    return absl::DataLossError(absl::StrCat(File(name).string(), " is damaged\nReplace it with ",
                                            "`jdbg target add ", name, " USER@HOST`."));
  }
  target.set_name(name);
  return target;
}

absl::Status TargetStore::Save(v1::Target target) const {
  target.set_format_version(kTargetFormat);
  ASSIGN_OR_RETURN(const std::string json, ToJson(target, JsonStyle::kStored));
  RETURN_IF_ERROR(MakeFolders(File(target.name()).parent_path(), S_IRWXU));
  return WriteFileAtomically(File(target.name()), json);
}

absl::Status TargetStore::Remove(const std::string& name) const { return RemoveTree(File(name)); }

std::string TargetStore::ChooseName(const std::string& from_flag,
                                    const std::string& from_project) const {
  for (const std::string& name : {from_flag, GetEnv("JDBG_TARGET"), from_project}) {
    if (!name.empty()) return name;
  }
  const std::vector<std::string> names = Names();
  if (names.empty()) return kLocalTarget;
  return names.size() == 1 ? names.front() : "";
}

}  // namespace jdbg

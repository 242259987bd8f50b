#include "client/lib/deploy/checkout.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/text.h"

namespace jdbg {
namespace {

std::string ShortDigest(const std::string& text) {
  return absl::BytesToHexString(DigestOf(text)).substr(0, 16);
}

// Random, because CI containers have the same user name, host name and paths.
absl::StatusOr<std::string> ReadUserId(const Path& jdbg_home) {
  const Path file = jdbg_home / "id";
  if (!IsFile(file)) {
    RETURN_IF_ERROR(MakeFolders(jdbg_home, S_IRWXU));
    ASSIGN_OR_RETURN(const Fd lock, LockFile(jdbg_home, LOCK_EX, O_RDONLY));
    std::random_device random;
    if (!IsFile(file))
      RETURN_IF_ERROR(WriteFileAtomically(file, absl::StrCat(random(), random(), random(), "\n")));
  }
  ASSIGN_OR_RETURN(const std::string id, ReadFile(file));
  // With the path, so that a copy of the folder is another user.
  return ShortDigest(id + std::filesystem::canonical(jdbg_home).string());
}

bool IsCiJob() {
  constexpr std::array kVariables = {"CI", "GITHUB_RUN_ID", "CI_JOB_ID", "BUILDKITE_JOB_ID",
                                     "BUILD_TAG"};
  return std::ranges::any_of(kVariables, [](const char* name) {
    const std::string value = GetEnv(name);
    return !value.empty() && value != "false" && value != "0";
  });
}

}  // namespace

Path FindGitRoot(const Path& start) {
  for (Path folder = start; folder.has_filename(); folder = folder.parent_path()) {
    if (Lstat(folder / ".git").st_mode != 0) return folder;
  }
  return {};
}

absl::StatusOr<v1::Checkout> IdentifyCheckout(const Path& jdbg_home,
                                              const std::optional<Project>& project,
                                              const Path& here) {
  Path folder = project ? project->root : FindGitRoot(here);
  if (folder.empty() && IsCiJob()) folder = here;
  v1::Checkout checkout;
  ASSIGN_OR_RETURN(*checkout.mutable_user_id(), ReadUserId(jdbg_home));
  checkout.set_id(ShortDigest(checkout.user_id() + folder.string()));
  checkout.set_folder(folder);
  checkout.set_shares(project && !project->deploy_name.empty());
  checkout.set_is_temporary(IsCiJob() && !checkout.shares());
  utsname host{};
  uname(&host);
  const std::string user = GetEnv("USER");
  checkout.set_user(Printable(
      absl::StrCat(user.empty() ? absl::StrCat("uid ", getuid()) : user, "@", host.nodename)));
  return checkout;
}

}  // namespace jdbg

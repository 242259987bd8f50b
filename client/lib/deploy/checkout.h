#ifndef JDBG_CLIENT_LIB_DEPLOY_CHECKOUT_H_
#define JDBG_CLIENT_LIB_DEPLOY_CHECKOUT_H_

#include <optional>

#include "client/lib/project/project.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg {

// Who deploys from the working folder: the project there, else its git repository, else a CI job's
// folder, else just this user.
absl::StatusOr<v1::Checkout> IdentifyCheckout(const Path& jdbg_home,
                                              const std::optional<Project>& project,
                                              const Path& here);

// The nearest folder at or above `start` that has a `.git`. Empty if there is none.
Path FindGitRoot(const Path& start);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_CHECKOUT_H_

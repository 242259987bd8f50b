#ifndef JDBG_CLIENT_LIB_PROJECT_ENVIRONMENT_FILE_H_
#define JDBG_CLIENT_LIB_PROJECT_ENVIRONMENT_FILE_H_

#include "base/environment.h"

namespace jdbg {

// Lines of NAME=VALUE, perhaps after `export` or in quotes, and comments. Nothing is expanded.
absl::StatusOr<Environment> ReadEnvironmentFile(const Path& file);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_PROJECT_ENVIRONMENT_FILE_H_

#ifndef JDBG_CLIENT_LIB_PROJECT_SETTINGS_FILE_H_
#define JDBG_CLIENT_LIB_PROJECT_SETTINGS_FILE_H_

#include "client/lib/project/project.h"

namespace jdbg {

// Reads a jdbg.toml. An unknown key or a wrong value is an error that names its line.
absl::Status ReadSettings(const Path& file, Project& project);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_PROJECT_SETTINGS_FILE_H_

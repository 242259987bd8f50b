#ifndef JDBG_CLIENT_LIB_DEPLOY_PYTHON_IMPORTS_H_
#define JDBG_CLIENT_LIB_DEPLOY_PYTHON_IMPORTS_H_

#include <vector>

#include "client/lib/deploy/file_set.h"

namespace jdbg {

bool IsPythonScript(const Path& file);

// Adds the modules and packages beside the script that it imports, directly or not. They replace
// those of the last script, which could otherwise be imported in place of a missing or standard
// one.
absl::Status AddImports(const Path& script, std::vector<Root>& roots);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_PYTHON_IMPORTS_H_

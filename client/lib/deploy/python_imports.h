#ifndef JDBG_CLIENT_LIB_DEPLOY_PYTHON_IMPORTS_H_
#define JDBG_CLIENT_LIB_DEPLOY_PYTHON_IMPORTS_H_

#include <string>
#include <vector>

#include "base/files.h"

namespace jdbg {

// The script, and then the modules and packages beside it that it imports, directly or not.
std::vector<std::string> ListScriptFiles(const Path& script);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_PYTHON_IMPORTS_H_

#ifndef JDBG_BASE_CUDA_TOOLKITS_H_
#define JDBG_BASE_CUDA_TOOLKITS_H_

#include <string>
#include <vector>

#include "base/files.h"

namespace jdbg {

// Each copy of a CUDA tool, best first: the one on `search_path`, the default toolkit's, then the
// other toolkits' from newest to oldest. A login over ssh rarely has CUDA on its PATH.
std::vector<Path> FindCudaTools(const std::string& name, absl::string_view search_path,
                                const Path& root = "/");

}  // namespace jdbg

#endif  // JDBG_BASE_CUDA_TOOLKITS_H_

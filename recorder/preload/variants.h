#ifndef JDBG_RECORDER_PRELOAD_VARIANTS_H_
#define JDBG_RECORDER_PRELOAD_VARIANTS_H_

#include <array>
#include <climits>

namespace jdbg::recorder {

using VariantPath = std::array<char, PATH_MAX>;
// Beside the variants. False if there are none.
bool FindInVariants(const char* name, VariantPath& path);

// Whether a variant that this process has taken has the kernel.
bool IsInVariant(const char* kernel);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_VARIANTS_H_

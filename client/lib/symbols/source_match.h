#ifndef JDBG_CLIENT_LIB_SYMBOLS_SOURCE_MATCH_H_
#define JDBG_CLIENT_LIB_SYMBOLS_SOURCE_MATCH_H_

#include "base/files.h"

namespace jdbg {

// Whether `file` looks like the source that `binary` was compiled from as `build_path`: nearly all
// names that the debug information places in it stand on the lines that it gives.
bool HasDeclarationsOf(const Path& file, const Path& binary, const Path& build_path);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_SOURCE_MATCH_H_

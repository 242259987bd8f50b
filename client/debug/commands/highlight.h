#ifndef JDBG_CLIENT_DEBUG_COMMANDS_HIGHLIGHT_H_
#define JDBG_CLIENT_DEBUG_COMMANDS_HIGHLIGHT_H_

#include <string>

#include "client/lib/job/style.h"

namespace jdbg::debug {

// Colours the keywords, literals and comments of one line of C++ or CUDA.
std::string HighlightSource(const std::string& line, const Painter& paint);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_COMMANDS_HIGHLIGHT_H_

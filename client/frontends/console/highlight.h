#ifndef JDBG_CLIENT_FRONTENDS_CONSOLE_HIGHLIGHT_H_
#define JDBG_CLIENT_FRONTENDS_CONSOLE_HIGHLIGHT_H_

#include <string>

#include "client/frontends/terminal/style.h"

namespace jdbg::console {

// Colours the keywords, literals and comments of one line of C++ or CUDA.
std::string HighlightSource(const std::string& line, const Painter& paint);

}  // namespace jdbg::console

#endif  // JDBG_CLIENT_FRONTENDS_CONSOLE_HIGHLIGHT_H_

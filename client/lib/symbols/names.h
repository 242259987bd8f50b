#ifndef JDBG_CLIENT_LIB_SYMBOLS_NAMES_H_
#define JDBG_CLIENT_LIB_SYMBOLS_NAMES_H_

// The names of C++ functions.

#include <string>

#include "absl/strings/string_view.h"

namespace jdbg {

// Printable, and without what nvcc adds to the names of local functions.
std::string Demangle(absl::string_view symbol);

// For reading: the longer a name is, the more of its template arguments and parameters become
// "...".
std::string Shorten(const std::string& name);

// "plugin::convert" of "void plugin::convert<float, 3>(float*, long)".
std::string BareName(const std::string& name);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_NAMES_H_

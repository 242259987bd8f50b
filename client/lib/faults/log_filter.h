#ifndef JDBG_CLIENT_LIB_FAULTS_LOG_FILTER_H_
#define JDBG_CLIENT_LIB_FAULTS_LOG_FILTER_H_

#include <string>
#include <vector>

#include "client/lib/faults/symbolizer.h"

namespace jdbg::faults {

// What a line of cuda-gdb's, compute-sanitizer's or cuda-memcheck's output refers to. Empty for a
// line that names no GPU code, or none that the symbolizer has. An error is for a kernel of
// which it has only other instances.
absl::StatusOr<std::vector<Match>> SymbolizeLogLine(Symbolizer& symbolizer,
                                                    const std::string& line);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_LOG_FILTER_H_

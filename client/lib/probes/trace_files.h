#ifndef JDBG_CLIENT_LIB_PROBES_TRACE_FILES_H_
#define JDBG_CLIENT_LIB_PROBES_TRACE_FILES_H_

#include <string>
#include <vector>

#include "base/files.h"
#include "client/lib/probes/samples.h"

namespace jdbg::probes {

// Whether SaveSamples knows the file's ending, and can write there.
absl::Status CheckTraceFile(const Path& file);

// NumPy's name for it. Where the instances of a template differ, it is "float64".
std::string TypeOfColumn(const std::vector<Sample>& samples, size_t column);

// As .csv, or as a .npy of records. Both have the columns launch, block_x to thread_z, and then one
// for each expression.
absl::Status SaveSamples(const std::vector<Sample>& samples,
                         const std::vector<std::string>& expressions, const Path& file);

}  // namespace jdbg::probes

#endif  // JDBG_CLIENT_LIB_PROBES_TRACE_FILES_H_

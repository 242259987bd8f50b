#ifndef JDBG_CLIENT_LIB_ARRAYS_OUTLIERS_H_
#define JDBG_CLIENT_LIB_ARRAYS_OUTLIERS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace jdbg::arrays {

// One thread's value, as the debugger printed it.
struct Sample {
  // The thread's place in its block.
  int64_t position = 0;
  std::string text;
};

// For each sample, whether it stands out. The first rule that holds decides:
//   1. Three in four are equal. The rest stand out.
//   2. Three in four are numbers with one stride, as indices and addresses are. Likewise.
//   3. All are numbers. Those stand out that are not finite, or are far from the median.
// A structure stands out if one of its members does.
std::vector<bool> FindOutliers(const std::vector<Sample>& samples);

}  // namespace jdbg::arrays

#endif  // JDBG_CLIENT_LIB_ARRAYS_OUTLIERS_H_

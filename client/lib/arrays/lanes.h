#ifndef JDBG_CLIENT_LIB_ARRAYS_LANES_H_
#define JDBG_CLIENT_LIB_ARRAYS_LANES_H_

#include <string>
#include <vector>

namespace jdbg::arrays {

struct Lane {
  std::string name;
  std::string value;
  bool is_outlier = false;
};

// Fewer rows that say the same, each named "FIRST to LAST": one for neighbours that are equal, one
// for whole numbers or addresses with one stride, and else up to eight short values side by side.
std::vector<Lane> CompactLanes(const std::vector<Lane>& lanes);

}  // namespace jdbg::arrays

#endif  // JDBG_CLIENT_LIB_ARRAYS_LANES_H_

#ifndef JDBG_RECORDER_CHECK_LIMITS_H_
#define JDBG_RECORDER_CHECK_LIMITS_H_

#include <set>
#include <string>

#include "jdbg/v1/sessions.pb.h"
#include "recorder/reader.h"

namespace jdbg::recorder {

inline constexpr const char* kPyTorchGraphNote =
    "--guard never frees the tensors of PyTorch's graphs, so it finds no use after free in them.";

// Adds up what the checks could not cover, over a session's processes.
class CheckLimitsTally {
 public:
  void Add(const Reader& recording);
  bool is_empty() const { return !has_any_; }
  v1::CheckLimits Describe() const;

 private:
  bool has_any_ = false;
  std::array<uint64_t, kMaxGaps> gaps_{};
  std::set<std::string> kernels_;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_CHECK_LIMITS_H_

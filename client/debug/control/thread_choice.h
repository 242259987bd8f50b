#ifndef JDBG_CLIENT_DEBUG_CONTROL_THREAD_CHOICE_H_
#define JDBG_CLIENT_DEBUG_CONTROL_THREAD_CHOICE_H_

#include <array>
#include <optional>
#include <string>

#include "client/debug/inspect/types.h"

namespace jdbg::debug {

// The GPU thread that a condition names, as `break ... block B thread T` and `pixel` write it.
class ThreadChoice {
 public:
  // Nothing unless the condition can hold only in blocks that have a given index.
  static std::optional<ThreadChoice> Of(const std::string& condition);

  // Whether many other blocks may come before it.
  bool is_far() const;

  // In a launch of these sizes. Nothing if there are several.
  std::optional<Dim3> Block(const Dim3& grid, const Dim3& block) const;
  bool IsOneThread(const Dim3& block) const;
  // The condition holds in every thread of its block.
  bool is_whole_block() const { return is_whole_block_; }
  // The first.
  Dim3 Thread(const Dim3& block) const;

 private:
  using Indices = std::array<std::optional<int>, 3>;

  Indices block_;
  Indices thread_;
  Indices pixel_;
  bool is_whole_block_ = true;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_THREAD_CHOICE_H_

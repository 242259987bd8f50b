#include "client/debug/control/thread_choice.h"

#include <algorithm>
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

std::array<int, 3> AsArray(const Dim3& size) { return {size.x, size.y, size.z}; }

}  // namespace

std::optional<ThreadChoice> ThreadChoice::Of(const std::string& condition) {
  static const LazyRE2 kInnermost = {R"(\([^()]*\))", RE2::Latin1};
  static const LazyRE2 kTerm = {
      R"((block|thread)Idx\.([xyz])(\*blockDim\.[xyz]\+threadIdx\.[xyz])?==(0|[1-9]\d*))"};
  std::string text = absl::StrReplaceAll(condition, {{" ", ""}, {"\t", ""}});
  while (RE2::GlobalReplace(&text, *kInnermost, "_") > 0) {
  }
  if (text.find("||") != std::string::npos || text.find_first_of("?,") != std::string::npos)
    return std::nullopt;
  ThreadChoice choice;
  for (const absl::string_view term : absl::StrSplit(text, "&&")) {
    std::string kind;
    char axis = 0;
    std::string rest;
    int index = 0;
    const bool is_index = RE2::FullMatch(std::string(term), *kTerm, &kind, &axis, &rest, &index);
    choice.is_whole_block_ &= is_index && kind == "block" && rest.empty();
    if (!is_index) continue;
    if (rest.empty()) (kind == "block" ? choice.block_ : choice.thread_)[axis - 'x'] = index;
    if (kind == "block" && rest == std::string("*blockDim.") + axis + "+threadIdx." + axis)
      choice.pixel_[axis - 'x'] = index;
  }
  // NOLINTNEXTLINE(readability-container-size-empty): an array is never empty.
  if (choice.block_ == Indices() && choice.pixel_ == Indices()) return std::nullopt;
  return choice;
}

bool ThreadChoice::is_far() const {
  // The first wave of the smallest GPU is not much larger.
  constexpr double kNearBlocks = 32;
  constexpr int kUsualBlockSide = 16;
  double blocks = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    blocks *= 1 + block_[axis].value_or(pixel_[axis].value_or(0) / kUsualBlockSide);
  return blocks > kNearBlocks;
}

std::optional<Dim3> ThreadChoice::Block(const Dim3& grid, const Dim3& block) const {
  std::array<int, 3> index{};
  for (size_t axis = 0; axis < 3; ++axis) {
    if (!block_[axis] && !pixel_[axis] && AsArray(grid)[axis] != 1) return std::nullopt;
    index[axis] =
        block_[axis].value_or(pixel_[axis].value_or(0) / std::max(AsArray(block)[axis], 1));
  }
  return Dim3{index[0], index[1], index[2]};
}

bool ThreadChoice::IsOneThread(const Dim3& block) const {
  for (size_t axis = 0; axis < 3; ++axis) {
    if (!thread_[axis] && !pixel_[axis] && AsArray(block)[axis] != 1) return false;
  }
  return true;
}

Dim3 ThreadChoice::Thread(const Dim3& block) const {
  std::array<int, 3> index{};
  for (size_t axis = 0; axis < 3; ++axis)
    index[axis] =
        thread_[axis].value_or(pixel_[axis].value_or(0) % std::max(AsArray(block)[axis], 1));
  return {index[0], index[1], index[2]};
}

}  // namespace jdbg::debug

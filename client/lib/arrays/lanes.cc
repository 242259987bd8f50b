#include "client/lib/arrays/lanes.h"

#include <cstdint>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace jdbg::arrays {
namespace {

constexpr size_t kMinStrideRun = 4;
constexpr size_t kMinEqualRun = 3;
constexpr size_t kMaxInRow = 8;
constexpr size_t kMaxRowWidth = 100;

std::optional<uint64_t> WholeNumber(const std::string& text) {
  int64_t number = 0;
  const bool is_whole =
      text.starts_with("0x") ? absl::SimpleHexAtoi(text, &number) : absl::SimpleAtoi(text, &number);
  return is_whole ? std::optional<uint64_t>(number) : std::nullopt;
}

// From one lane to the next. Zero for any that are equal.
std::optional<int64_t> StepAt(const std::vector<Lane>& lanes, size_t i) {
  if (i + 1 >= lanes.size() || lanes[i].is_outlier != lanes[i + 1].is_outlier) return std::nullopt;
  if (lanes[i].value == lanes[i + 1].value) return 0;
  const std::optional<uint64_t> first = WholeNumber(lanes[i].value);
  const std::optional<uint64_t> next = WholeNumber(lanes[i + 1].value);
  return first && next ? std::optional(static_cast<int64_t>(*next - *first)) : std::nullopt;
}

// How many lanes from there have one step. Zero if they are too few for a row of their own.
size_t RunAt(const std::vector<Lane>& lanes, size_t first) {
  const std::optional<int64_t> step = StepAt(lanes, first);
  size_t count = 1;
  while (step && StepAt(lanes, first + count - 1) == step) ++count;
  return count >= (step == 0 ? kMinEqualRun : kMinStrideRun) ? count : 0;
}

}  // namespace

std::vector<Lane> CompactLanes(const std::vector<Lane>& lanes) {
  std::vector<Lane> rows;
  for (size_t first = 0, count = 0; first < lanes.size(); first += count) {
    Lane& row = rows.emplace_back(lanes[first]);
    count = RunAt(lanes, first);
    if (const int64_t step = StepAt(lanes, first).value_or(0); count > 0 && step != 0)
      absl::StrAppend(&row.value, " to ", lanes[first + count - 1].value, ", in steps of ", step);
    const bool is_list = count == 0;
    for (count += is_list ? 1 : 0; is_list && count < kMaxInRow && first + count < lanes.size();
         ++count) {
      const Lane& next = lanes[first + count];
      if (row.is_outlier || next.is_outlier || RunAt(lanes, first + count) > 0 ||
          row.value.size() + next.value.size() > kMaxRowWidth)
        break;
      absl::StrAppend(&row.value, ", ", next.value);
    }
    if (count > 1) absl::StrAppend(&row.name, " to ", lanes[first + count - 1].name);
  }
  return rows;
}

}  // namespace jdbg::arrays

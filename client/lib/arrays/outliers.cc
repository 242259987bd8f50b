#include "client/lib/arrays/outliers.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <map>
#include <optional>

namespace jdbg::arrays {
namespace {

// In medians of the distance from the median. For a normal spread, that is 6.7 deviations.
constexpr double kFar = 10;
// gdb prints a float with nine digits, and it holds seven.
constexpr double kStrideTolerance = 1e-3;

// gdb may add to a number: "97 'a'", "0x4005d0 <main>", "nan(0x400000)".
std::optional<double> LeadingNumber(const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  return end != text.c_str() && (*end == '\0' || *end == ' ') ? std::optional(value) : std::nullopt;
}

double Median(std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return 0;
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

std::vector<bool> FartherThan(double limit, const std::vector<double>& values) {
  const double centre = Median(values);
  std::vector<bool> marks(values.size());
  for (size_t i = 0; i < values.size(); ++i) marks[i] = !(std::abs(values[i] - centre) <= limit);
  return marks;
}

bool AreFew(const std::vector<bool>& marks) {
  return 4 * static_cast<size_t>(std::count(marks.begin(), marks.end(), true)) <= marks.size();
}

std::vector<bool> OffTheStride(const std::vector<Sample>& samples, std::vector<double> values) {
  std::vector<double> steps;
  for (size_t i = 1; i < values.size(); ++i) {
    steps.push_back((values[i] - values[i - 1]) /
                    static_cast<double>(samples[i].position - samples[i - 1].position));
  }
  const double stride = Median(steps);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] -= stride * static_cast<double>(samples[i].position);
  }
  const bool is_whole = stride == std::round(stride);
  return FartherThan(
      std::abs(stride) * kStrideTolerance * (is_whole ? 1 : static_cast<double>(values.size())),
      values);
}

// Each member's samples, if all have as many: "{x = 1, y = 2}" has two.
std::vector<std::vector<Sample>> SplitMembers(const std::vector<Sample>& samples) {
  static const LazyRE2 kName = {R"(^.*= |[{}])", RE2::Latin1};
  std::vector<std::vector<Sample>> members;
  for (const Sample& sample : samples) {
    std::vector<std::string> parts = absl::StrSplit(sample.text, ", ");
    if (!sample.text.starts_with('{') || (!members.empty() && parts.size() != members.size()))
      return {};
    members.resize(parts.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      RE2::GlobalReplace(&parts[i], *kName, "");
      members[i].push_back({sample.position, parts[i]});
    }
  }
  return members;
}

}  // namespace

std::vector<bool> FindOutliers(const std::vector<Sample>& samples) {
  if (const std::vector<std::vector<Sample>> members = SplitMembers(samples); !members.empty()) {
    std::vector<bool> marks(samples.size());
    for (const std::vector<Sample>& member : members)
      std::transform(marks.begin(), marks.end(), FindOutliers(member).begin(), marks.begin(),
                     std::logical_or());
    return marks;
  }
  std::map<std::string, size_t> counts;
  for (const Sample& sample : samples) ++counts[sample.text];
  std::vector<bool> marks(samples.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    marks[i] = 4 * counts[samples[i].text] < 3 * samples.size();
  }
  if (AreFew(marks)) return marks;

  std::vector<double> values;
  for (const Sample& sample : samples) {
    const std::optional<double> value = LeadingNumber(sample.text);
    if (!value) return std::vector<bool>(samples.size());
    values.push_back(*value);
  }
  marks = OffTheStride(samples, values);
  if (AreFew(marks)) return marks;

  const double centre = Median(values);
  std::vector<double> distances(values.size());
  std::ranges::transform(values, distances.begin(),
                         [&](double value) { return std::abs(value - centre); });
  // With no spread, over half are equal, and the rest are too many to stand out.
  const double spread = Median(distances);
  return FartherThan(spread == 0 ? std::numeric_limits<double>::max() : kFar * spread, values);
}

}  // namespace jdbg::arrays

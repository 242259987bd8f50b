#include "client/lib/reports/plot.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/lib/reports/wording.h"

namespace jdbg::reports {
namespace {

constexpr double kLeft = 46;
constexpr double kRight = 450;
constexpr double kTop = 10;
constexpr double kBottom = 170;
// As many as the style sheet has.
constexpr int kColours = 8;

struct Point {
  double seconds;
  double value;
};
using Series = std::map<std::string, std::vector<Point>>;

// From `low` to `high` or a little further, in round steps.
struct Axis {
  Axis(double least, double most) {
    const double rough = (most - least) / 4;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : 2);
    low = std::floor(least / step) * step;
    steps = static_cast<int>(std::ceil((most - low) / step));
  }
  double Share(double value) const { return std::clamp((value - low) / (step * steps), 0.0, 1.0); }

  double low;
  double step;
  int steps;
};

class Plot {
 public:
  Plot(const v1::TestResult& test, const Series& series, const Axis& values)
      : test_(test), series_(series), time_(0, std::max(test.seconds(), 0.1)), values_(values) {}

  std::string Format(const char* title) {
    AddThrottling();
    AddGrid();
    int colour = 0;
    for (const auto& [name, points] : series_) AddLine(name, points, colour++ % kColours);
    return absl::StrFormat(
        R"(<figure><figcaption>%s</figcaption><svg viewBox="0 0 470 195" role="img" aria-label="%s">%s</svg><p class="legend">%s</p></figure>)",
        title, title, svg_, legend_);
  }

 private:
  double X(double seconds) const { return kLeft + (kRight - kLeft) * time_.Share(seconds); }
  double Y(double value) const { return kBottom - (kBottom - kTop) * values_.Share(value); }

  void AddThrottling() {
    double before = 0;
    for (const v1::BoardSample& sample : test_.samples()) {
      if (!sample.throttled_by().empty()) {
        absl::StrAppendFormat(&svg_,
                              R"(<rect class="hot" x="%.1f" y="%g" width="%.1f" height="%g"/>)",
                              X(before), kTop, X(sample.seconds()) - X(before), kBottom - kTop);
        legend_ = R"(<span><i class="hot"></i>throttled</span>)";
      }
      before = sample.seconds();
    }
  }

  void AddGrid() {
    for (int i = 0; i <= values_.steps; ++i) {
      const double value = values_.low + i * values_.step;
      absl::StrAppendFormat(
          &svg_,
          R"(<path class="grid" d="M%g %.1fH%g"/><text x="%g" y="%.1f" text-anchor="end">%g</text>)",
          kLeft, Y(value), kRight, kLeft - 6, Y(value) + 4, value);
    }
    for (int i = 0; i <= time_.steps; ++i) {
      absl::StrAppendFormat(&svg_, R"(<text x="%.1f" y="%g" text-anchor="middle">%g s</text>)",
                            X(i * time_.step), kBottom + 18, i * time_.step);
    }
  }

  void AddLine(const std::string& name, const std::vector<Point>& points, int colour) {
    std::string path;
    for (const Point& point : points)
      absl::StrAppendFormat(&path, "%.1f,%.1f ", X(point.seconds), Y(point.value));
    absl::StrAppendFormat(
        &svg_, R"(<g class="c%d"><polyline points="%s"/><circle cx="%.1f" cy="%.1f" r="3"/></g>)",
        colour, path, X(points.back().seconds), Y(points.back().value));
    absl::StrAppendFormat(&legend_, R"(<span><i class="c%d"></i>%s</span>)", colour,
                          EscapeMarkup(name));
  }

  const v1::TestResult& test_;
  const Series& series_;
  const Axis time_;
  const Axis values_;
  std::string svg_;
  std::string legend_;
};

template <typename Readings>
std::string FormatPlot(const v1::TestResult& test, const char* title, Readings readings) {
  Series series;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const v1::BoardSample& sample : test.samples()) {
    for (const auto& [name, reading] : (sample.*readings)()) {
      const double value = series[name].emplace_back(Point{sample.seconds(), reading * 1.0}).value;
      least = std::min(least, value);
      most = std::max(most, value);
    }
  }
  // A steady reading should look steady.
  return series.empty() ? ""
                        : Plot(test, series,
                               Axis(least - std::abs(least) / 10, most + std::abs(most) / 20 + 1))
                              .Format(title);
}

}  // namespace

std::string FormatPlots(const v1::TestResult& test) {
  return FormatPlot(test, "Temperature, °C", &v1::BoardSample::celsius) +
         FormatPlot(test, "Clocks, MHz", &v1::BoardSample::mhz);
}

}  // namespace jdbg::reports

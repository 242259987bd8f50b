#include "client/lib/probes/trace_report.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/text.h"
#include "client/lib/probes/trace_files.h"

namespace jdbg::probes {
namespace {

using Table = std::vector<std::vector<std::string>>;

v1::TraceReport::Sample Describe(const Sample& sample, size_t columns) {
  const auto set = [](const std::array<uint32_t, 3>& index, v1::Dim3& dim) {
    dim.set_x(index[0]);
    dim.set_y(index[1]);
    dim.set_z(index[2]);
  };
  v1::TraceReport::Sample described;
  described.set_launch(sample.launch());
  set(sample.block(), *described.mutable_block());
  set(sample.thread(), *described.mutable_thread());
  for (size_t column = 0; column < columns; ++column) described.add_values(sample[column].Text());
  return described;
}

void SummarizeColumn(const std::vector<Sample>& samples, size_t column, size_t columns,
                     v1::TraceReport::Column& summary) {
  std::optional<Value> least;
  Value greatest;
  double mean = 0;
  double finite = 0;
  for (const Sample& sample : samples) {
    const Value value = sample[column];
    const double number = value.AsDouble();
    if (!std::isfinite(number)) {
      if (!summary.has_first_not_finite())
        *summary.mutable_first_not_finite() = Describe(sample, columns);
      std::isnan(number) ? summary.set_nans(summary.nans() + 1)
                         : summary.set_infinities(summary.infinities() + 1);
      continue;
    }
    if (!least || number > greatest.AsDouble()) greatest = value;
    if (!least || number < least->AsDouble()) least = value;
    ++finite;
    mean += number / finite - mean / finite;
  }
  summary.set_type(TypeOfColumn(samples, column));
  if (!least) return;
  summary.set_least(least->Text());
  summary.set_greatest(greatest.Text());
  summary.set_mean(mean);
}

std::string Index(const v1::Dim3& index) {
  return absl::StrCat("(", index.x(), ",", index.y(), ",", index.z(), ")");
}

std::string Whole(double count) { return absl::StrFormat("%.0f", count); }

std::string Format(const Table& table) {
  std::vector<size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : table) {
    std::string line;
    for (size_t i = 0; i < widths.size(); ++i)
      absl::StrAppendFormat(&line, "  %-*s", widths[i], row[i]);
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string FormatRanges(const v1::TraceReport& report) {
  Table table = {{"expression", "least", "greatest", "mean", "NaN", "Inf"}};
  std::string firsts;
  for (int i = 0; i < report.columns_size(); ++i) {
    const v1::TraceReport::Column& column = report.columns(i);
    const bool has_mean = !column.least().empty() && !column.least().starts_with("0x");
    table.push_back({column.expression(), column.least(), column.greatest(),
                     has_mean ? absl::StrCat(column.mean()) : "", Whole(column.nans()),
                     Whole(column.infinities())});
    if (!column.has_first_not_finite()) continue;
    const v1::TraceReport::Sample& first = column.first_not_finite();
    absl::StrAppend(&firsts, "  ", column.expression(), " is first ", first.values(i),
                    " in launch ", first.launch(), ", block ", Index(first.block()), ", thread ",
                    Index(first.thread()));
    for (int other = 0; other < report.columns_size(); ++other) {
      if (other != i)
        absl::StrAppend(&firsts, ", ", report.columns(other).expression(), " = ",
                        first.values(other));
    }
    firsts += "\n";
  }
  return "\n" + Format(table) + (firsts.empty() ? "" : "\n") + firsts;
}

std::string FormatRows(const v1::TraceReport& report) {
  Table table = {{"launch", "block", "thread"}};
  for (const v1::TraceReport::Column& column : report.columns())
    table[0].push_back(column.expression());
  for (const v1::TraceReport::Sample& row : report.rows()) {
    table.push_back({std::to_string(row.launch()), Index(row.block()), Index(row.thread())});
    table.back().insert(table.back().end(), row.values().begin(), row.values().end());
  }
  const double more = report.samples() - report.rows_size();
  return absl::StrCat("\n", Format(table), more > 0 ? "  and " + Whole(more) + " more\n" : "");
}

}  // namespace

v1::TraceReport Summarize(const std::vector<Sample>& samples,
                          const std::vector<std::string>& expressions, size_t rows) {
  v1::TraceReport report;
  report.set_samples(static_cast<double>(samples.size()));
  for (size_t column = 0; column < expressions.size(); ++column) {
    v1::TraceReport::Column& summary = *report.add_columns();
    summary.set_expression(Printable(expressions[column]));
    SummarizeColumn(samples, column, expressions.size(), summary);
  }
  for (size_t row = 0; row < std::min(rows, samples.size()); ++row)
    *report.add_rows() = Describe(samples[row], expressions.size());
  return report;
}

std::string FormatTrace(const v1::TraceReport& report) {
  std::string text = absl::StrCat(Count(static_cast<uint64_t>(report.samples()), "sample"), " at ",
                                  report.location().file(), ":", report.location().line());
  if (report.samples() == 0) return text + ": no thread got there, or met the condition\n";
  absl::StrAppend(&text, ", from ", report.launches(),
                  report.launches() == 1 ? " launch\n" : " launches\n");
  if (report.dropped() > 0) {
    absl::StrAppend(&text, Whole(report.dropped()),
                    " later ones did not fit. Narrow it with --if, or raise --max-samples.\n");
  }
  if (!report.columns().empty()) text += FormatRanges(report);
  if (!report.rows().empty()) text += FormatRows(report);
  return text;
}

}  // namespace jdbg::probes

#include "client/lib/faults/source_finder.h"

#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"

namespace jdbg::faults {
namespace {

constexpr uint32_t kContextLines = 2;
constexpr size_t kMaxLineBytes = 240;
constexpr int64_t kMaxFileBytes = int64_t{64} << 20;

// Another checkout may have other line ends.
bool HasSize(const std::string& text, uint64_t wanted) {
  const std::vector<std::string> lines = SplitLines(text);
  uint64_t size = 0;
  for (const std::string& line : lines) size += line.size() + 1;
  return wanted == text.size() || wanted == size || wanted == size + lines.size();
}

// It has other times too.
bool HasChanged(const std::string& text, bool is_same_file, int64_t modified,
                const LineTable::File& built) {
  if (is_same_file && built.modified != 0 && modified > built.modified) return true;
  return built.size != 0 && !HasSize(text, built.size);
}

}  // namespace

std::optional<v1::SourceExcerpt> SourceFinder::Excerpt(const v1::SourceLocation& location,
                                                       const LineTable::File& built) const {
  const auto has_built_size = [&](const Path& file) {
    return built.size != 0 && Lstat(file).st_size <= kMaxFileBytes &&
           HasSize(ReadFile(file).value_or(""), built.size);
  };
  const std::optional<Path> path =
      location.file().empty() ? std::nullopt : map_.Find(location.file(), has_built_size);
  struct stat facts {};
  if (!path || stat(path->c_str(), &facts) != 0 || facts.st_size > kMaxFileBytes)
    return std::nullopt;
  const std::string text = ReadFile(*path).value_or("");
  const std::vector<std::string> lines = SplitLines(text);
  v1::SourceExcerpt excerpt;
  excerpt.set_path(Printable(path->string()));
  excerpt.set_changed_after_build(
      location.line() > lines.size() ||
      HasChanged(text, *path == location.file(), facts.st_mtime, built));
  excerpt.set_first_line(std::max(location.line(), kContextLines + 1) - kContextLines);
  const size_t last = std::min(size_t{location.line()} + kContextLines, lines.size());
  for (size_t number = excerpt.first_line(); number <= last; ++number) {
    excerpt.add_lines(Printable(
        absl::StrReplaceAll(lines[number - 1].substr(0, kMaxLineBytes), {{"\t", "    "}})));
  }
  return excerpt;
}

std::string SourceFinder::Line(const v1::SourceLocation& location,
                               const LineTable::File& built) const {
  const v1::SourceExcerpt excerpt = Excerpt(location, built).value_or(v1::SourceExcerpt());
  const int64_t index = int64_t{location.line()} - excerpt.first_line();
  if (index < 0 || index >= excerpt.lines_size()) return "";
  return std::string(absl::StripAsciiWhitespace(excerpt.lines(static_cast<int>(index))));
}

}  // namespace jdbg::faults

#include "client/lib/reports/fetch.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include <map>
#include <set>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace jdbg::reports {
namespace {

using Parts = std::span<const Path>;

bool Matches(Parts glob, Parts path) {
  if (glob.empty() || path.empty()) return glob.empty() && path.empty();
  if (glob.front() == "**") {
    return glob.size() == 1 || Matches(glob.subspan(1), path) || Matches(glob, path.subspan(1));
  }
  return fnmatch(glob.front().c_str(), path.front().c_str(), FNM_PERIOD) == 0 &&
         Matches(glob.subspan(1), path.subspan(1));
}

// The folders that a glob begins with, and the rest of it.
std::pair<Path, std::vector<Path>> SplitGlob(const Path& glob) {
  std::vector<Path> rest(glob.begin(), glob.end());
  Path start;
  while (!rest.empty() && rest.front().string().find_first_of("*?[\\") == std::string::npos) {
    start /= rest.front();
    rest.erase(rest.begin());
  }
  return {start, rest};
}

absl::Status FetchGlob(AgentClient& agent, const Path& folder, const std::string& glob,
                       const Path& destination, std::set<Path>& fetched) {
  const std::pair<Path, std::vector<Path>> split = SplitGlob(Path(glob).lexically_normal());
  const Path& start = split.first;
  v1::SurveyRequest request;
  v1::SurveyRequest::Root& root = *request.add_roots();
  root.set_path(folder / start);
  root.set_take(".");
  // With no wildcard, it names a file, a link to one, or a whole folder.
  const bool takes_all = split.second.empty();
  if (!takes_all && !absl::StrContains(glob, "**"))
    root.set_skip(absl::StrCat("^(?:[^/]*/){", split.second.size(), "}"));
  Path real_root;
  // With their modes.
  std::map<Path, uint32_t> found;
  RETURN_IF_ERROR(agent.Survey(request, [&](const v1::SurveyResponse& part) {
    if (!part.roots().empty()) real_root = part.roots(0);
    for (const v1::SurveyResponse::Item& item : part.items()) {
      const Path below = Path(item.entry().path()).lexically_relative(real_root);
      const bool is_wanted =
          IsPlainRelativePath(below.string()) &&
          (takes_all || Matches(split.second, std::vector<Path>(below.begin(), below.end())));
      if (is_wanted && item.entry().kind() == v1::FileEntry::KIND_SYMLINK)
        agent.job().Warn(Printable((start / below).string() +
                                   " is a link, and is left out\nName it to get its file."));
      if (item.entry().kind() == v1::FileEntry::KIND_FILE &&
          (is_wanted || (takes_all && below == ".")))
        found.emplace(is_wanted ? below : Path(), item.entry().mode());
    }
    return absl::OkStatus();
  }));
  if (found.empty())
    agent.job().Warn(absl::StrCat("no file on '", agent.target().name(), "' matches ",
                                  (folder / glob).string()));
  // Whatever the glob says, nothing is written outside the destination.
  const Path inside = destination / ("/" / start).lexically_normal().relative_path();
  for (const auto& [below, mode] : found) {
    const Path copy = below.empty() ? inside : inside / below;
    if (!fetched.insert(copy).second) continue;
    RETURN_IF_ERROR(MakeFolders(copy.parent_path()));
    RETURN_IF_ERROR(agent.DownloadTo(below.empty() ? real_root : real_root / below, copy));
    if ((mode & S_IXUSR) != 0) chmod(copy.c_str(), Lstat(copy).st_mode | S_IXUSR);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Path>> FetchMatches(AgentClient& agent, const Path& folder,
                                               const std::vector<std::string>& globs,
                                               const Path& destination) {
  std::set<Path> fetched;
  for (const std::string& glob : globs) {
    RETURN_IF_ERROR(
        WithContext(FetchGlob(agent, folder, glob, destination, fetched), "cannot fetch " + glob));
  }
  return std::vector<Path>(fetched.begin(), fetched.end());
}

}  // namespace jdbg::reports

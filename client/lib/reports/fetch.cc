#include "client/lib/reports/fetch.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <span>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "base/text.h"

namespace jdbg::reports {
namespace {

using Parts = std::span<const Path>;

// A folder's path has an empty last part, and matches if something in it could.
bool Matches(Parts glob, Parts path) {
  if (glob.empty() || path.empty()) return glob.empty() && path.empty();
  if (path.front().empty()) return true;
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

struct Matching {
  // By their paths below the glob's start. The start itself has an empty one.
  std::map<Path, v1::SurveyResponse::Item> files;
  std::vector<Path> links;
  std::vector<std::string> unreadable;
};

absl::StatusOr<Matching> FindMatches(AgentClient& agent, const Path& start,
                                     const std::vector<Path>& glob) {
  v1::SurveyRequest request;
  v1::SurveyRequest::Root& root = *request.add_roots();
  root.set_path(start);
  root.set_take(".");
  if (!glob.empty() && std::ranges::count(glob, "**") == 0)
    root.set_skip(absl::StrCat("^(?:[^/]*/){", glob.size(), "}"));
  // With no wildcard, it names a file, a link to one, or a whole folder.
  const auto is_wanted = [&](const Path& below) {
    return glob.empty() || Matches(glob, std::vector<Path>(below.begin(), below.end()));
  };
  Path real_root;
  Matching found;
  RETURN_IF_ERROR(agent.Survey(request, [&](const v1::SurveyResponse& part) {
    if (!part.roots().empty()) real_root = part.roots(0);
    for (const v1::SurveyResponse::Item& item : part.items()) {
      Path below = Path(item.entry().path()).lexically_relative(real_root);
      if (below == "." && glob.empty()) {
        below.clear();
      } else if (!IsPlainRelativePath(below.string()) || !is_wanted(below)) {
        continue;
      }
      if (item.entry().kind() == v1::FileEntry::KIND_SYMLINK) found.links.push_back(below);
      if (item.entry().kind() == v1::FileEntry::KIND_FILE) found.files.emplace(below, item);
    }
    for (const std::string& path : part.unreadable()) {
      const Path below = Path(path).lexically_relative(real_root);
      if (real_root.empty() || below == "." || is_wanted(below))
        found.unreadable.push_back(Printable(path));
    }
    return absl::OkStatus();
  }));
  return found;
}

absl::Status ChangedError(const std::string& board_path) {
  return absl::AbortedError(Printable(board_path) +
                            " changed while it was copied\nStop the program that writes it, or "
                            "copy it on the board first.");
}

// A log that only grew still begins with the copy.
absl::Status CheckNotTorn(AgentClient& agent, const std::string& board_path, const Path& copy) {
  const uint64_t size = Lstat(copy).st_size;
  if (size == 0) return absl::OkStatus();
  Sha256 again;
  const auto add = [&](const v1::ReadResponse& part) {
    again.Add(part.content());
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(agent.Download(board_path, add, size));
  ASSIGN_OR_RETURN(const std::string copied, Sha256OfFile(copy));
  return again.Finish() == copied ? absl::OkStatus() : ChangedError(board_path);
}

}  // namespace

absl::StatusOr<FetchedFiles> FetchMatches(AgentClient& agent, const Path& folder,
                                          const std::string& glob, const Path& destination) {
  const auto [start, rest] = SplitGlob(Path(glob).lexically_normal());
  ASSIGN_OR_RETURN(const Matching before, FindMatches(agent, folder / start, rest));
  for (const Path& link : before.links) {
    agent.job().Warn(Printable((start / link).string() +
                               " is a link, and is left out\nName it to get its file."));
  }
  FetchedFiles fetched{.unreadable = before.unreadable};
  if (before.files.empty()) return fetched;
  // Whatever the glob says, nothing is written outside the destination.
  const Path inside = destination / ("/" / start).lexically_normal().relative_path();
  for (const auto& [below, item] : before.files) {
    const Path& copy = fetched.copies.emplace_back(below.empty() ? inside : inside / below);
    RETURN_IF_ERROR(MakeFolders(copy.parent_path()));
    RETURN_IF_ERROR(agent.DownloadTo(item.entry().path(), copy));
    if ((item.entry().mode() & S_IXUSR) != 0) chmod(copy.c_str(), Lstat(copy).st_mode | S_IXUSR);
  }
  ASSIGN_OR_RETURN(const Matching after, FindMatches(agent, folder / start, rest));
  auto copy = fetched.copies.begin();
  for (const auto& [below, item] : before.files) {
    const auto now = after.files.find(below);
    if (now == after.files.end()) return ChangedError(item.entry().path());
    // Files of /proc have no size, and differ at each read.
    const bool has_size = item.entry().size() != 0 || now->second.entry().size() != 0;
    if (has_size && now->second.modified_nanoseconds() != item.modified_nanoseconds())
      RETURN_IF_ERROR(CheckNotTorn(agent, item.entry().path(), *copy));
    ++copy;
  }
  return fetched;
}

}  // namespace jdbg::reports

#include "agent/files/old_versions.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/files/durability.h"

namespace jdbg::agent {
namespace {

// The paths of what a process has open or mapped, and of its folder, a line each.
std::string PathsInUse(const Path& process) {
  std::string paths = ReadFile(process / "maps").value_or("");
  std::vector<Path> links = ListFolder(process / "fd");
  links.push_back(process / "cwd");
  for (const Path& link : links) {
    std::error_code gone;
    absl::StrAppend(&paths, std::filesystem::read_symlink(link, gone).string(), "\n");
  }
  return paths;
}

// The kernel shows only this user's processes.
std::set<uint64_t> NumbersInUse(const DeployFolder& folder) {
  std::error_code gone;
  const std::string start = std::filesystem::canonical(folder.versions(), gone).string() + "/";
  std::set<uint64_t> numbers;
  for (const Path& process : ListFolder("/proc")) {
    if (!absl::ascii_isdigit(process.filename().string().front())) continue;
    const std::string paths = PathsInUse(process);
    for (size_t at = paths.find(start); at != std::string::npos; at = paths.find(start, at)) {
      at += start.size();
      numbers.insert(std::strtoull(&paths[at], nullptr, 10));
    }
  }
  return numbers;
}

// Moves what programs made from an old version to the current one.
class Rescue {
 public:
  Rescue(const TreeVersion& old, const TreeVersion& current) : old_(old), current_(current) {}

  // `from` and `to` are folders in the two trees, and end with a slash unless they are the top.
  bool MoveFolder(const std::string& from, const std::string& to) const {
    std::error_code error;
    std::vector<std::string> names;
    for (std::filesystem::directory_iterator it(old_.At(from), error); it != end(it);
         it.increment(error)) {
      names.push_back(it->path().filename());
    }
    bool is_complete = !error;
    for (const std::string& name : names) is_complete = Move(from + name, to + name) && is_complete;
    return is_complete;
  }

 private:
  bool Move(const std::string& from, const std::string& to) const {
    const struct stat source = Examine(old_.At(from));
    const struct stat rival = Examine(current_.At(to));
    // Removing the version would empty what is mounted here.
    if (source.st_dev != Examine(old_.tree()).st_dev) return false;
    const bool is_deployed = IsDeployed(from);
    const bool is_folder = S_ISDIR(source.st_mode);
    if (is_folder && S_ISDIR(rival.st_mode)) return MoveFolder(from + "/", to + "/");
    if (!is_folder && (is_deployed || IsSuperseded(source, rival, to))) return true;
    if (is_folder && IsWhollyDeployed(from)) return true;
    if (rival.st_mode != 0 && (is_folder || S_ISDIR(rival.st_mode))) {
      return Move(from, absl::StrCat(to, ".from-", Path(old_.tree()).filename().string()));
    }
    if (!is_deployed) return rename(old_.At(from).c_str(), current_.At(to).c_str()) == 0;
    // A folder that is no longer deployed comes back only for what was made in it.
    return mkdir(current_.At(to).c_str(), ACCESSPERMS) == 0 && MoveFolder(from + "/", to + "/");
  }

  bool IsDeployed(const std::string& path) const {
    const TreeVersion::Item* const item = old_.Find(path);
    return item != nullptr && old_.IsIntact(*item);
  }

  bool IsWhollyDeployed(const std::string& path) const {
    if (!IsDeployed(path)) return false;
    if (!S_ISDIR(Examine(old_.At(path)).st_mode)) return true;
    return std::ranges::all_of(ListFolder(old_.At(path)), [&](const Path& inside) {
      return IsWhollyDeployed(path + "/" + inside.filename().string());
    });
  }

  // As in a single tree: a deploy replaces what was there, and so does a later write.
  bool IsSuperseded(const struct stat& source, const struct stat& rival,
                    const std::string& to) const {
    if (rival.st_mode == 0) return false;
    if (rival.st_ino == source.st_ino) return true;
    if (S_ISDIR(rival.st_mode)) return S_ISLNK(source.st_mode) && current_.Find(to) != nullptr;
    return current_.Find(to) != nullptr || ModifiedNanoseconds(rival) > ModifiedNanoseconds(source);
  }

  const TreeVersion& old_;
  const TreeVersion& current_;
};

void Retire(const DeployFolder& folder, uint64_t number, const TreeVersion& current) {
  const Path tree = folder.TreeOf(number);
  const absl::StatusOr<TreeVersion> old = TreeVersion::Open(tree);
  if (old.ok() && Rescue(*old, current).MoveFolder("", "")) RemoveTree(tree).IgnoreError();
}

// NUMBER.record goes with its tree. Other such files are of no use once their version has been
// current and is settled.
void RemoveLeftovers(const DeployFolder& folder) {
  const uint64_t current = folder.CurrentNumber();
  for (const Path& path : ListFolder(folder.versions())) {
    const uint64_t number = std::strtoull(path.filename().c_str(), nullptr, 10);
    const Path tree = folder.TreeOf(number);
    const bool is_needed = path == tree || (path == TreeVersion::RecordOf(tree) && IsFolder(tree));
    if (number > 0 && number <= current && !is_needed) RemoveTree(path).IgnoreError();
  }
}

void RetireUnused(const DeployFolder& folder) {
  const uint64_t current_number = folder.CurrentNumber();
  std::vector<uint64_t> numbers = folder.ListNumbers();
  std::erase_if(numbers, [&](uint64_t number) { return number >= current_number; });
  if (numbers.empty()) return;
  const absl::StatusOr<TreeVersion> current = folder.OpenCurrent();
  const std::set<uint64_t> in_use = NumbersInUse(folder);
  for (const uint64_t number : numbers) {
    if (current.ok() && !in_use.contains(number)) Retire(folder, number, *current);
  }
}

}  // namespace

void RetireOldVersions(const DeployStore& store) {
  // So a busy lock means an update, and that calls this at its end.
  static std::mutex turn;
  const std::lock_guard my_turn(turn);
  for (const DeployFolder& folder : store.List()) {
    const absl::StatusOr<Fd> lock = folder.TryLock();
    if (!lock.ok() || !Settle(folder).ok()) continue;
    RetireUnused(folder);
    RemoveLeftovers(folder);
  }
}

}  // namespace jdbg::agent

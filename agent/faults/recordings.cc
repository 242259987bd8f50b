#include "agent/faults/recordings.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/elf_image.h"
#include "recorder/reader.h"

namespace jdbg::agent {
namespace {

constexpr size_t kEndedKept = 4;
constexpr size_t kMaxRefusalsKept = 64;

bool HasRun(const recorder::Reader& reader, const recorder::LaunchEntry& refused) {
  if (!reader.NameOf(refused).empty()) return reader.KernelOf(refused).has_run != 0;
  // Without a name, only a launch from the same place shows it.
  return std::ranges::any_of(reader.Launches(), [&](const recorder::LaunchEntry* launch) {
    return launch->kernel == refused.kernel && launch->stack == refused.stack;
  });
}

// Distributions and makers of packages leave debug information out.
bool IsUsersLibrary(const v1::HostLaunch& launch) {
  for (const v1::Frame& frame : launch.frames()) {
    if (launch.library().empty() || Path(frame.module()).filename() != launch.library()) continue;
    if (recorder::IsKnownLibrary(frame.module()) || !IsFile(frame.module())) return false;
    const absl::StatusOr<ElfImage> image = ElfImage::Open(frame.module());
    return image.ok() && image->HasDebugInformation();
  }
  return false;
}

}  // namespace

std::vector<Recordings::File> Recordings::List() const {
  static const LazyRE2 kName = {R"(recording\.(\d+)\.(\d+))"};
  std::map<std::tuple<int64_t, int, pid_t>, File> by_time;
  for (const Path& path : ListFolder(folder_)) {
    File file{path};
    if (int count = 0; RE2::FullMatch(path.filename().native(), *kName, &file.pid, &count))
      by_time.emplace(std::tuple(ModifiedNanoseconds(Lstat(path)), count, file.pid), file);
  }
  std::vector<File> files;
  files.reserve(by_time.size());
  for (const auto& [time, file] : by_time) files.push_back(file);
  return files;
}

void Recordings::Prune(pid_t wanted) {
  if (folder_.empty() || std::chrono::steady_clock::now() < next_prune_) return;
  next_prune_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
  std::vector<File> ended = List();
  std::erase_if(ended,
                [&](const File& file) { return file.pid == wanted || kill(file.pid, 0) == 0; });
  for (size_t i = 0; i + kEndedKept < ended.size(); ++i) {
    Read(ended[i].path);
    unlink(ended[i].path.c_str());
  }
}

Path Recordings::Find(pid_t pid) const {
  Path found;
  for (const File& file : List()) {
    if (pid == 0 || file.pid == pid) found = file.path;
  }
  return found;
}

void Recordings::Read(const Path& file) {
  const Fd opened = OpenFile(file, O_RDONLY | O_NONBLOCK).value_or(Fd());
  const auto is_set = [&](off_t offset) {
    uint32_t word = 0;
    return pread(opened.get(), &word, sizeof word, offset) > 0 && word != 0;
  };
  // Most have nothing to tell, and all are large.
  if (!is_set(offsetof(recorder::RecordingFile, header.refusal_count)) &&
      !is_set(offsetof(recorder::RecordingFile, checks.is_on)))
    return;
  const absl::StatusOr<recorder::Reader> reader =
      recorder::Reader::Parse(ReadFile(file).value_or(""));
  if (!reader.ok()) return;
  AddRefusals(*reader);
  check_limits_.Add(*reader);
}

void Recordings::ReadRemaining() {
  for (const File& file : List()) Read(file.path);
}

void Recordings::AddRefusals(const recorder::Reader& reader) {
  for (const auto& [launch, next_is_alike] : reader.Refusals()) {
    v1::RefusedLaunch refusal;
    refusal.set_error(launch.result);
    *refusal.mutable_launch() = reader.Describe(launch);
    refusal.mutable_launch()->clear_number();
    refusal.mutable_launch()->set_count(std::min<uint64_t>(launch.number, UINT32_MAX));
    if (IsUsersLibrary(refusal.launch())) refusal.mutable_launch()->clear_library();
    const bool is_own = refusal.launch().library().empty();
    const bool has_run = HasRun(reader, launch);
    refusal.set_next_has_same_arguments(next_is_alike != 0);
    refusal.set_fails_run(is_own && !has_run);
    if (is_own || !has_run) refusals_.push_back(std::move(refusal));
  }
  std::ranges::stable_sort(refusals_, std::greater(), &v1::RefusedLaunch::fails_run);
  if (refusals_.size() > kMaxRefusalsKept) refusals_.resize(kMaxRefusalsKept);
}

std::vector<v1::RefusedLaunch> Recordings::TakeRefusals(bool all) {
  std::erase_if(refusals_, [&](const v1::RefusedLaunch& refusal) {
    return !all && !refusal.launch().library().empty();
  });
  return std::move(refusals_);
}

}  // namespace jdbg::agent

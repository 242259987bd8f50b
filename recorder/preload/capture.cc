#include "recorder/preload/capture.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "recorder/capture_format.h"

// AddressSanitizer's own vfork() crashes on a signal's stack.
extern "C" [[gnu::returns_twice]] pid_t __vfork();  // NOLINT

namespace jdbg::recorder {
namespace {

constexpr int kCollectorTimeoutMilliseconds = 120'000;

constinit ShortPath collector_path = {};
constinit ShortPath spool_path = {};
// Zero without capture.
constinit unsigned long long spool_inode = 0;
// The process that is being collected, and the one whose GPU fault has been.
constinit std::atomic<pid_t> collecting = 0;
constinit std::atomic<pid_t> collected = 0;

// A driver that is asked to dump may fail to start without them.
bool MayDebugGpu() {
  for (const char* node : {"/dev/nvhost-dbg-gpu", "/dev/nvgpu/igpu0/dbg"}) {
    if (access(node, R_OK | W_OK) != 0 && errno != ENOENT) return false;
  }
  return true;
}

void EnableDumps() {
  for (const char* name : {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "CUDA_COREDUMP_FILE",
                           "CUDA_DEVICE_WAITS_ON_EXCEPTION"}) {
    if (std::getenv(name) != nullptr) return;
  }
  struct statfs64 disk {};
  if (statfs64(spool_path.data(), &disk) != 0 ||
      static_cast<uint64_t>(disk.f_bavail) * disk.f_bsize < kMinFreeBytesToDump || !MayDebugGpu() ||
      IsDebugged())
    return;
  std::array<char, 1024> text{};
  const int file = open(PathBeside(kDumpVariablesName).data(), O_RDONLY | O_CLOEXEC);
  const bool is_read = read(file, text.data(), text.size() - 1) > 0;
  close(file);
  for (char *line = text.data(), *end = nullptr;
       is_read && (end = std::strchr(line, '\n')) != nullptr; line = end + 1) {
    *end = '\0';
    char* const equals = std::strchr(line, '=');
    if (equals == nullptr) continue;
    *equals = '\0';
    const bool is_in_spool = equals[1] == '@';
    std::array<char, 256> value;
    std::snprintf(value.data(), value.size(), "%.120s%.120s", is_in_spool ? spool_path.data() : "",
                  equals + (is_in_spool ? 2 : 1));
    setenv(line, value.data(), /*replace=*/0);
  }
}

void RemoveEndedRecordings(const char* prefix) {
  DIR* const folder = opendir(kCaptureRecordings);
  if (folder == nullptr) return;
  while (const dirent64* const entry = readdir64(folder)) {
    if (std::strncmp(entry->d_name, prefix, std::strlen(prefix)) != 0) continue;
    const int file =
        openat(dirfd(folder), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    // An empty one is just being made.
    if (lseek(file, 0, SEEK_END) > 0 && flock(file, LOCK_EX | LOCK_NB) == 0)
      unlinkat(dirfd(folder), entry->d_name, 0);
    close(file);
  }
  closedir(folder);
}

// No handler of the program's runs in the child, and none that it has given to pthread_atfork.
[[gnu::noinline]] pid_t StartCollector(int connection) {
  const uint64_t all = ~uint64_t{0};
  uint64_t before = 0;
  const std::array<const char*, 4> words = {collector_path.data(), "collect", spool_path.data(),
                                            nullptr};
  const char* const nothing = nullptr;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
  // A copy of a large process would fail for lack of memory.
  const pid_t pid = __vfork();
  if (pid == 0) {
    // NOLINTBEGIN(clang-analyzer-unix.Vfork): only system calls.
    connection == STDIN_FILENO ? syscall(SYS_fcntl, connection, F_SETFD, 0)
                               : syscall(SYS_dup3, connection, STDIN_FILENO, 0);
    // The program may have left none free, and the collector needs some to start.
    for (int other = STDERR_FILENO + 1; other < 16; ++other) syscall(SYS_close, other);
    syscall(SYS_execve, words[0], words.data(), &nothing);
    syscall(SYS_exit, 1);
    // NOLINTEND(clang-analyzer-unix.Vfork)
  }
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, nullptr, sizeof all);
  return pid;
}

}  // namespace

bool BeginCapture() {
  collector_path = PathBeside(kCollectorName);
  spool_path = PathBeside(kSpoolName);
  if (access(collector_path.data(), X_OK) != 0 || access(spool_path.data(), W_OK) != 0)
    return false;
  // Old glibc has stat() only in its static part.
  DIR* const folder = opendir(spool_path.data());
  while (const dirent64* const entry = folder == nullptr ? nullptr : readdir64(folder)) {
    if (std::strcmp(entry->d_name, ".") == 0) spool_inode = entry->d_ino;
  }
  if (folder != nullptr) closedir(folder);
  if (spool_inode != 0) EnableDumps();
  return spool_inode != 0;
}

ShortPath PathOfRecording(const char* name) {
  if (spool_inode == 0) return PathBeside(name);
  std::array<char, 40> prefix;
  std::snprintf(prefix.data(), prefix.size(), "%s%llu.", kCaptureRecordingPrefix, spool_inode);
  RemoveEndedRecordings(prefix.data());
  ShortPath path;
  std::snprintf(path.data(), path.size(), "%s/%s%.48s", kCaptureRecordings, prefix.data(), name);
  return path;
}

bool HasUncollectedDump() {
  if (spool_inode == 0) return false;
  std::array<char, 128> path;
  std::snprintf(path.data(), path.size(), "%s/dump.%d", spool_path.data(), getpid());
  return access(path.data(), F_OK) == 0;
}

Collector::Collector(Notice::Kind kind) {
  // A child tells of its own crash. And what a process does after its GPU has faulted is no news.
  const pid_t own = getpid();
  if (spool_inode == 0 || kind == Notice::Kind::kAnswer || kind == Notice::Kind::kChildKilled)
    return;
  // Another thread's crash must not end the process under the collector.
  for (int waited = 0; collecting.exchange(own) == own; waited += 10) {
    if (waited > kCollectorTimeoutMilliseconds) return;
    poll(nullptr, 0, 10);
  }
  std::array<int, 2> ends;
  // Running out of descriptors may be why it crashed.
  for (int spare = 0; collected != own && spare <= (kind == Notice::Kind::kFatal ? 2 : 0);
       ++spare) {
    if (spare > 0) syscall(SYS_close, spare - 1);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) continue;
    pid_ = StartCollector(ends[1]);
    syscall(SYS_close, ends[1]);
    // Yama lets only an ancestor read a process otherwise.
    if (pid_ > 0) prctl(PR_SET_PTRACER, pid_);
    if (kind == Notice::Kind::kGpuFault || kind == Notice::Kind::kFatal) collected = own;
    connection_ = ends[0];
    return;
  }
  collecting = 0;
}

Collector::~Collector() {
  if (connection_ < 0) return;
  pollfd end{.fd = connection_, .events = POLLIN};
  if (TEMP_FAILURE_RETRY(poll(&end, 1, kCollectorTimeoutMilliseconds)) == 0 && pid_ > 0)
    kill(pid_, SIGKILL);
  syscall(SYS_close, connection_);
  if (pid_ > 0) TEMP_FAILURE_RETRY(syscall(SYS_wait4, pid_, nullptr, 0, nullptr));
  collecting = 0;
}

}  // namespace jdbg::recorder

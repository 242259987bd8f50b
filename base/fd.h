#ifndef JDBG_BASE_FD_H_
#define JDBG_BASE_FD_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "base/status.h"

namespace jdbg {

// Owns a file descriptor. Everything here creates descriptors as close-on-exec.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.Release()) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd() { Close(); }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  int Release() { return std::exchange(fd_, -1); }
  void Close();

 private:
  int fd_ = -1;
};

struct Pipe {
  Fd read;
  Fd write;
};

absl::StatusOr<Pipe> MakePipe();
absl::StatusOr<std::pair<Fd, Fd>> MakeSocketPair();
void SetNonBlocking(int fd);

inline constexpr size_t kReadSize = size_t{64} * 1024;

// Waits for data, and returns at most `limit` bytes. Empty means the end of the file.
absl::StatusOr<std::string> ReadSome(int fd, size_t limit = kReadSize);

// Returns `size` bytes, or fewer where the file ends.
absl::StatusOr<std::string> ReadUpTo(int fd, size_t size);

// Likewise from `offset`, into a buffer that the caller reuses.
absl::Status ReadAt(int fd, uint64_t offset, size_t size, std::string& buffer);

// On failure errno holds the cause, so that the caller can name the file.
[[nodiscard]] bool WriteAll(int fd, absl::string_view data);

// Until `from` ends, or either fails.
void CopyUntilEnd(int from, int to);

// The first of `fds` that can be read or has hung up; nothing after `timeout`.
std::optional<int> WaitReadable(std::initializer_list<int> fds,
                                absl::Duration timeout = absl::InfiniteDuration());

// A flag that one thread raises to end another's wait on descriptors.
class Wakeup {
 public:
  Wakeup();

  int fd() const { return fd_.get(); }
  void Raise() const;
  void Clear() const;

 private:
  Fd fd_;
};

}  // namespace jdbg

#endif  // JDBG_BASE_FD_H_

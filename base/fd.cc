#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <vector>

#include "absl/time/clock.h"
#include "base/clock.h"

namespace jdbg {
namespace {

// The caller's standard streams may be non-blocking, and are not ours to change.
bool CanRetry(int fd, decltype(pollfd::events) event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd entry{.fd = fd, .events = event};
  poll(&entry, 1, -1);
  return true;
}

}  // namespace

Fd& Fd::operator=(Fd&& other) noexcept {
  Close();
  fd_ = other.Release();
  return *this;
}

void Fd::Close() {
  if (valid()) close(Release());
}

absl::StatusOr<Pipe> MakePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return ErrnoError("create a pipe");
  return Pipe{Fd(ends[0]), Fd(ends[1])};
}

absl::StatusOr<std::pair<Fd, Fd>> MakeSocketPair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return ErrnoError("create a socket pair");
  }
  return std::pair(Fd(ends[0]), Fd(ends[1]));
}

void SetNonBlocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

absl::StatusOr<std::string> ReadSome(int fd, size_t limit) {
  std::string data(limit, '\0');
  ssize_t count = 0;
  while ((count = read(fd, data.data(), limit)) < 0) {
    if (!CanRetry(fd, POLLIN)) return ErrnoError("read");
  }
  data.resize(count);
  return data;
}

absl::StatusOr<std::string> ReadUpTo(int fd, size_t size) {
  std::string data;
  while (data.size() < size) {
    ASSIGN_OR_RETURN(std::string part, ReadSome(fd, std::min(size - data.size(), kReadSize)));
    if (part.empty()) break;
    data += part;
  }
  return data;
}

absl::Status ReadAt(int fd, uint64_t offset, size_t size, std::string& buffer) {
  buffer.resize(size);
  for (size_t done = 0; done < buffer.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(fd, buffer.data() + done, size - done, static_cast<off_t>(offset + done)));
    if (count < 0) return ErrnoError("read");
    if (count == 0) buffer.resize(done);
    done += count;
  }
  return absl::OkStatus();
}

bool WriteAll(int fd, absl::string_view data) {
  while (!data.empty()) {
    const ssize_t count = write(fd, data.data(), data.size());
    if (count >= 0) {
      data.remove_prefix(count);
    } else if (!CanRetry(fd, POLLOUT)) {
      return false;
    }
  }
  return true;
}

void CopyUntilEnd(int from, int to) {
  while (true) {
    const absl::StatusOr<std::string> data = ReadSome(from);
    if (!data.ok() || data->empty() || !WriteAll(to, *data)) return;
  }
}

std::optional<int> WaitReadable(std::initializer_list<int> fds, absl::Duration timeout) {
  std::vector<pollfd> entries;
  for (int fd : fds) entries.push_back({.fd = fd, .events = POLLIN});
  const absl::Time deadline = MonotonicNow() + timeout;
  do {
    const int64_t left =
        absl::ToInt64Milliseconds(deadline - MonotonicNow() + absl::Microseconds(999));
    poll(entries.data(), entries.size(), static_cast<int>(std::clamp<int64_t>(left, 0, INT_MAX)));
    for (const pollfd& entry : entries) {
      if (entry.revents != 0) return entry.fd;
    }
  } while (MonotonicNow() < deadline);
  return std::nullopt;
}

Wakeup::Wakeup() : fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Wakeup::Raise() const { eventfd_write(fd(), 1); }

void Wakeup::Clear() const {
  eventfd_t count = 0;
  eventfd_read(fd(), &count);
}

}  // namespace jdbg

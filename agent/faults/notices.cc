#include "agent/faults/notices.h"

#include <sys/stat.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/bytes.h"
#include "base/process_status.h"
#include "base/unix_socket.h"
#include "recorder/reader.h"

namespace jdbg::agent {
namespace {

// The sender may be stopped halfway, or die.
std::string ReadWholeNotice(const Fd& connection) {
  constexpr size_t kMaxBytes = 128 << 10;
  std::string bytes;
  while (bytes.size() < kMaxBytes && WaitReadable({connection.get()}, absl::Seconds(2))) {
    const std::string more = ReadSome(connection.get()).value_or("");
    if (more.empty()) break;
    bytes += more;
  }
  return bytes;
}

std::vector<v1::Frame> ParsePythonFrames(absl::string_view text) {
  std::vector<v1::Frame> frames;
  for (const absl::string_view frame : absl::StrSplit(text, '\0', absl::SkipEmpty())) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(frame, absl::MaxSplits(' ', 1));
    uint32_t line = 0;
    frames.push_back(
        recorder::MakePythonFrame(parts.second, absl::SimpleAtoi(parts.first, &line) ? line : 0));
  }
  return frames;
}

}  // namespace

absl::StatusOr<Fd> ListenForNotices(const Path& folder) {
  const Path path = folder / recorder::kSocketName;
  ASSIGN_OR_RETURN(Fd listener, ListenOnSocket(path));
  // A child may become another user.
  if (chmod(path.c_str(), DEFFILEMODE) != 0) return ErrnoError("open up " + path.string());
  SetNonBlocking(listener.get());
  return listener;
}

std::optional<ReceivedNotice> ReadNotice(Fd connection) {
  constexpr size_t kFixedBytes = sizeof(recorder::Notice) + sizeof(mcontext_t);
  const std::optional<ucred> peer = PeerOf(connection);
  if (!peer || (peer->uid != geteuid() && !IsDescendant(peer->pid))) return std::nullopt;
  const std::string bytes = ReadWholeNotice(connection);
  if (bytes.size() < kFixedBytes) return std::nullopt;
  const auto notice = Load<recorder::Notice>(bytes);
  // In a container, a thread knows itself by another number.
  const bool is_known = IsFolder(absl::StrCat("/proc/", peer->pid, "/task/", notice.thread));
  return ReceivedNotice{
      .kind = notice.kind,
      .signal = notice.signal,
      .pid = peer->pid,
      .state = ThreadState::FromContext(is_known ? notice.thread : peer->pid,
                                        Load<mcontext_t>(bytes, sizeof notice)),
      .python_frames = ParsePythonFrames(absl::string_view(bytes).substr(kFixedBytes)),
      .connection = std::move(connection)};
}

std::optional<ReceivedNotice> ReceiveNotice(const Fd& listener) {
  while (true) {
    Fd connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection.valid()) return std::nullopt;
    if (std::optional<ReceivedNotice> notice = ReadNotice(std::move(connection))) return notice;
  }
}

}  // namespace jdbg::agent

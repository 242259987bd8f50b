#include "agent/sessions/session_io.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/files.h"

namespace jdbg::agent {
namespace {

// Reads until nothing is waiting, or more than a full pipe has been read. Sets `ended` at the end
// of the file.
std::string ReadWaiting(int fd, bool& ended) {
  std::string data;
  std::array<char, kReadSize> buffer;
  while (data.size() <= kReadSize) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    ended = count == 0 || (count < 0 && errno != EAGAIN);
    if (count <= 0) break;
    data.append(buffer.data(), count);
  }
  return data;
}

// A program's output goes before the news of its stop. But it goes after the news that it was
// resumed, and after what the debugger says while it holds the program to read a library.
size_t LengthBeforeProgramOutput(const std::string& from_debugger) {
  const size_t stop = from_debugger.find("*stopped");
  size_t length = 0;
  for (const char* news : {"*running", "=library-loaded", "libthread_db"}) {
    const size_t at = from_debugger.rfind(news, stop);
    if (at != std::string::npos) length = std::max(length, from_debugger.find('\n', at) + 1);
  }
  return length;
}

}  // namespace

absl::StatusOr<SessionIo> SessionIo::Create(const v1::StartSession& request) {
  SessionIo plumbing;
  if (request.has_debugger()) {
    RETURN_IF_ERROR(plumbing.AddInputPipe(v1::STREAM_DEBUGGER_INPUT));
    RETURN_IF_ERROR(plumbing.AddOutputPipe(v1::STREAM_DEBUGGER_OUTPUT));
    RETURN_IF_ERROR(plumbing.AddOutputPipe(v1::STREAM_DEBUGGER_ERRORS));
  }
  if (request.has_terminal()) {
    RETURN_IF_ERROR(plumbing.AddTerminal(request.terminal(), request.has_program() ||
                                                                 request.has_follow() ||
                                                                 request.is_debug_server()));
  } else {
    RETURN_IF_ERROR(plumbing.AddInputPipe(v1::STREAM_PROGRAM_INPUT));
    RETURN_IF_ERROR(plumbing.AddOutputPipe(v1::STREAM_PROGRAM_OUTPUT));
    RETURN_IF_ERROR(plumbing.AddOutputPipe(v1::STREAM_PROGRAM_ERRORS));
  }
  return plumbing;
}

absl::Status SessionIo::AddInputPipe(v1::Stream stream) {
  ASSIGN_OR_RETURN(Pipe pipe, MakePipe());
  SetNonBlocking(pipe.write.get());
  inputs_.emplace(stream, std::move(pipe.write));
  process_ends_.push_back(std::move(pipe.read));
  return absl::OkStatus();
}

absl::Status SessionIo::AddOutputPipe(v1::Stream stream) {
  ASSIGN_OR_RETURN(Pipe pipe, MakePipe());
  SetNonBlocking(pipe.read.get());
  outputs_.emplace(stream, std::move(pipe.read));
  process_ends_.push_back(std::move(pipe.write));
  return absl::OkStatus();
}

absl::Status SessionIo::AddTerminal(const v1::TerminalSize& size, bool pass_to_process) {
  ASSIGN_OR_RETURN(Fd master, OpenFile("/dev/ptmx", O_RDWR | O_NONBLOCK));
  std::array<char, 64> name{};
  if (unlockpt(master.get()) != 0 || ptsname_r(master.get(), name.data(), name.size()) != 0) {
    return ErrnoError("create a terminal");
  }
  terminal_path_ = name.data();
  ASSIGN_OR_RETURN(terminal_, OpenFile(terminal_path_, O_RDWR | O_NONBLOCK));
  Resize(size);
  termios modes{};
  tcgetattr(terminal_.get(), &modes);
  modes.c_iflag |= IUTF8;
  if (size.no_echo()) modes.c_lflag &= ~tcflag_t{ECHO};
  tcsetattr(terminal_.get(), TCSANOW, &modes);

  inputs_.emplace(v1::STREAM_PROGRAM_INPUT, Fd(fcntl(master.get(), F_DUPFD_CLOEXEC, 0)));
  outputs_.emplace(v1::STREAM_PROGRAM_OUTPUT, std::move(master));
  for (int fd = 0; pass_to_process && fd <= STDERR_FILENO; ++fd) {
    ASSIGN_OR_RETURN(process_ends_.emplace_back(), OpenFile(terminal_path_, O_RDWR));
  }
  return absl::OkStatus();
}

std::vector<int> SessionIo::OpenOutputs() const {
  std::vector<int> fds;
  for (const auto& [stream, fd] : outputs_) fds.push_back(fd.get());
  return fds;
}

std::string SessionIo::Drain(v1::Stream stream) {
  const auto output = outputs_.find(stream);
  if (output == outputs_.end()) return "";
  bool ended = false;
  std::string data = ReadWaiting(output->second.get(), ended);
  if (ended) outputs_.erase(output);
  return data;
}

int SessionIo::OutputFd(v1::Stream stream) const {
  const auto output = outputs_.find(stream);
  return output == outputs_.end() ? -1 : output->second.get();
}

bool SessionIo::ReadOutput(OutputLog& log, RunTimer& timer, bool has_exited) {
  const bool has_room = log.HasRoom();
  if (!has_exited && !log.HasRoomFor(v1::STREAM_DEBUGGER_OUTPUT)) return false;
  // So that the news of a stop still follows the output before it, a stream may pass its window.
  const auto may_read = [&](v1::Stream stream, bool is_for_order) {
    return has_room || has_exited || (is_for_order && log.HasRoomFor(stream, /*windows=*/2));
  };
  // Pipes have no common order. Reading by turns until the program is quiet gets all that either
  // wrote before the other's last word.
  std::string from_debugger;
  std::map<v1::Stream, std::string> others;
  size_t total = 0;
  for (size_t before = SIZE_MAX; total != before && total < 2 * kReadSize;) {
    before = total;
    from_debugger += Drain(v1::STREAM_DEBUGGER_OUTPUT);
    for (v1::Stream stream :
         {v1::STREAM_PROGRAM_OUTPUT, v1::STREAM_PROGRAM_ERRORS, v1::STREAM_DEBUGGER_ERRORS}) {
      if (!may_read(stream, !from_debugger.empty())) continue;
      const std::string data = Drain(stream);
      timer.OnOutput(data);
      others[stream] += data;
      total += data.size();
    }
  }
  const bool any = total > 0 || !from_debugger.empty();
  const size_t length = LengthBeforeProgramOutput(from_debugger);
  log.Append(v1::STREAM_DEBUGGER_OUTPUT, from_debugger.substr(0, length));
  from_debugger.erase(0, length);
  for (auto& [stream, data] : others) log.Append(stream, std::move(data));
  log.Append(v1::STREAM_DEBUGGER_OUTPUT, std::move(from_debugger));
  return any;
}

void SessionIo::Resize(const v1::TerminalSize& size) const {
  const winsize window{.ws_row = static_cast<uint16_t>(size.rows()),
                       .ws_col = static_cast<uint16_t>(size.columns())};
  ioctl(terminal_.get(), TIOCSWINSZ, &window);
}

std::string SessionIo::ReclaimInput() {
  termios modes{};
  if (tcgetattr(terminal_.get(), &modes) != 0) return "";
  // In line mode an unfinished line cannot be read.
  termios bytewise = modes;
  bytewise.c_lflag &= ~ICANON;
  tcsetattr(terminal_.get(), TCSANOW, &bytewise);
  bool ended = false;
  const std::string unread = ReadWaiting(terminal_.get(), ended);
  tcsetattr(terminal_.get(), TCSANOW, &modes);
  return unread + inputs_.at(v1::STREAM_PROGRAM_INPUT).TakePending();
}

}  // namespace jdbg::agent

#include "recorder/preload/notify.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "recorder/format.h"
#include "recorder/preload/capture.h"
#include "recorder/preload/host_process.h"
#include "recorder/preload/python_frames.h"

namespace jdbg::recorder {
namespace {

constinit sockaddr_un agent_address = {};

// Plain system calls, which neither a sanitizer nor pthread_cancel gets into.
void Send(int connection, const void* data, size_t size) {
  TEMP_FAILURE_RETRY(syscall(SYS_sendto, connection, data, size, MSG_NOSIGNAL, nullptr, 0));
}

void SendPythonFrames(int connection) {
  std::array<char, 512> text;
  PythonFrames frames(true);
  for (uint32_t count = 0; count < kMaxDepth && frames.Next(); ++count) {
    size_t start = text.size();
    text[--start] = ' ';
    for (uint32_t line = frames.Line(); line != 0; line /= 10)
      text[--start] = static_cast<char>('0' + line % 10);
    Send(connection, &text[start], text.size() - start);
    Send(connection, text.data(), frames.Describe(text) + 1);
  }
}

void SendNotice(int connection, Notice::Kind kind, const siginfo_t& signal,
                const mcontext_t& context) {
  const Notice notice{kind, static_cast<int32_t>(syscall(SYS_gettid)), signal};
  Send(connection, &notice, sizeof notice);
  Send(connection, &context, sizeof context);
  SendPythonFrames(connection);
  shutdown(connection, SHUT_WR);
}

}  // namespace

bool FindAgent() {
  const ShortPath path = PathBeside(kSocketName);
  if (access(path.data(), W_OK) != 0) return BeginCapture();
  agent_address.sun_family = AF_UNIX;
  std::memcpy(agent_address.sun_path, path.data(), path.size());
  return true;
}

void Notify(Notice::Kind kind, const siginfo_t& signal, const mcontext_t& context) {
  const KeepErrno keep;
  if (agent_address.sun_family != AF_UNIX) {
    const Collector collector(kind);
    if (collector.connection() >= 0) SendNotice(collector.connection(), kind, signal, context);
    return;
  }
  int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  // Running out of descriptors may be why it crashed.
  if (connection < 0 && kind == Notice::Kind::kFatal && syscall(SYS_close, STDIN_FILENO) == 0)
    connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (TEMP_FAILURE_RETRY(syscall(SYS_connect, connection, &agent_address, sizeof agent_address)) ==
      0) {
    SendNotice(connection, kind, signal, context);
    char nothing = 0;
    TEMP_FAILURE_RETRY(syscall(SYS_read, connection, &nothing, 1));
  }
  syscall(SYS_close, connection);
}

void NotifyFromHere(Notice::Kind kind) {
  // A handler's stack may have no room for it.
  static constinit ucontext_t context = {};
  getcontext(&context);
  Notify(kind, {}, context.uc_mcontext);
}

}  // namespace jdbg::recorder

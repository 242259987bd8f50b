#include <cstdlib>

#include "absl/strings/str_split.h"
#include "base/shell.h"
#include "base/text.h"
#include "client/debug/backend/transcript.h"
#include "client/debug/control/break_command.h"
#include "client/debug/control/text_filter.h"
#include "client/debug/inspect/decode.h"
#include "client/frontends/dap/configuration.h"
#include "client/frontends/dap/framing.h"
#include "client/lib/faults/sanitizer_log.h"
#include "client/lib/mi/channel.h"
#include "client/lib/remote/packets.h"
#include "client/lib/remote/request_cache.h"
#include "client/lib/sass/arithmetic.h"
#include "client/lib/symbols/names.h"
#include "tests/fuzz/targets.h"
#include "tests/support/paths.h"

namespace jdbg::fuzz {
namespace {

std::vector<std::string> FilesIn(const char* folder) {
  std::vector<std::string> files;
  for (const Path& file : ListFolder(test::SourcePath(folder)))
    files.push_back(ReadFile(file).value().substr(0, 16 << 10));
  return files;
}

// A stream arrives in parts of any size.
template <typename Consumer>
void InParts(absl::string_view bytes, const Consumer& consume) {
  for (const absl::string_view part :
       absl::StrSplit(bytes, absl::ByLength(static_cast<int>(bytes.size() % 97) + 1)))
    consume(part);
}

// Nothing is asked of its debugger.
struct IdleTransport : mi::Transport {
  void Write(absl::string_view /*lines*/) override {}
  void Interrupt() override {}
  absl::Status WaitUntil(const std::function<bool()>& /*is_done*/,
                         absl::Duration /*timeout*/) override {
    return absl::OkStatus();
  }
  absl::Status CheckMaySend() const override { return absl::OkStatus(); }
};

bool ReadAsMi(absl::string_view bytes) {
  bool has_frame = false;
  debug::TextFilter filter([](const debug::Printed&) {});
  IdleTransport transport;
  mi::Channel channel(transport, [&](const mi::Record& record) {
    filter.Add(record, false);
    debug::DecodeStop(record.results);
    debug::DecodeStack(record.results);
    has_frame |= debug::DecodeLocation(record.results["frame"]).has_value();
  });
  InParts(bytes, [&](absl::string_view part) { channel.Feed(part); });
  filter.Flush();
  return has_frame;
}

bool ReadAsLog(absl::string_view bytes) {
  absl::StatusOr<debug::Transcript> transcript = debug::Transcript::Parse(bytes);
  if (!transcript.ok()) return false;
  for (const std::string& line : SplitLines(bytes)) {
    if (const size_t at = line.find(" mi> "); at != std::string::npos)
      transcript->Answer(line.substr(at + 5));
  }
  return true;
}

std::vector<std::string> LoggedSessions() {
  std::string log;
  for (const std::string& entry : std::vector<std::string>{
           "session " + debug::Subject().Serialize(), "command run",
           R"(mi> 7-interpreter-exec console "file /a/b")", "mi< 7^done", "mi> 8-exec-run",
           "mi< 8^running", "mi< *running", "mi> 9-list-features", "mi< *stopped", "mi< 9^done"}) {
    log += "2026-01-02T03:04:05.678Z 41 " + entry + "\n";
  }
  return {log};
}

// The packets take turns: the debugger's, then the server's.
bool ReadAsRemote(absl::string_view bytes) {
  remote::RequestCache cache({[](const auto&) {}, [](const auto&) {}, [](const auto&) {}}, 8);
  remote::PacketReader reader;
  size_t count = 0;
  InParts(bytes, [&](absl::string_view part) {
    for (const remote::Piece& piece : reader.Add(part)) {
      if (!piece.is_packet) continue;
      remote::DecodeBinary(piece.bytes);
      ++count % 2 == 1 ? cache.FromDebugger(piece.bytes) : cache.FromServer(piece.bytes);
    }
  });
  return count > 0;
}

std::vector<std::string> RemoteConversation() {
  std::string headers = "l";
  for (const char word : {'\3', '\x40', '\4', '\2', '\5', '\2'})
    headers += word + std::string(7, '\0');
  std::string stream;
  for (const std::string& payload : std::vector<std::string>{"QStartNoAckMode",
                                                             "OK",
                                                             "qXfer:auxv:read::0,1000",
                                                             headers,
                                                             "m41,1",
                                                             "00110* ",
                                                             "g",
                                                             "01",
                                                             "Z0,10,1",
                                                             "OK",
                                                             "z0,10,1",
                                                             "OK",
                                                             "qSymbol::",
                                                             "qSymbol:6e70",
                                                             "qSymbol::6e70",
                                                             "OK",
                                                             "qXfer:libraries-svr4:read::0,1000",
                                                             R"(l<library name="/a&amp;b.so"/>)",
                                                             "vCont;c",
                                                             "T05exec:2f;thread:1;"}) {
    stream += "+" + remote::FramePacket(payload);
  }
  return {stream + "\x03%Stop:T05#00"};
}

bool ReadAsDap(absl::string_view bytes) {
  dap::MessageReader reader;
  bool has_request = false;
  InParts(bytes, [&](absl::string_view part) {
    reader.Add(part);
    for (std::optional<std::string> text; (text = reader.Next().value_or(std::nullopt));) {
      dap::Request request;
      if (!request.Parse(*text).ok() || request.arguments.contains("envFile")) continue;
      try {
        has_request |= dap::Configuration::Read(request).ok();
      } catch (const dap::Json::exception&) {
        // The adapter answers these with an error.
      }
    }
  });
  return has_request;
}

std::vector<std::string> DapRequests() {
  return {
      dap::FrameMessage(
          R"({"seq":1,"type":"request","command":"launch","arguments":{"program":"a","args":"'b c' d",)"
          R"("environment":[{"name":"A","value":"1"}],"onAPIError":"stop","initCommands":["p 1"],"stopAtEntry":true}})") +
      dap::FrameMessage(
          R"({"seq":2,"type":"request","command":"attach","arguments":{"processId":12}})")};
}

// What tools print, and what people type.
bool ReadAsText(absl::string_view bytes) {
  const std::vector<std::string> lines = SplitLines(bytes);
  for (const std::string& line : lines) {
    sass::Compute(sass::Instruction::Parse(line), 90, {}, [](const sass::Operand&) { return 7U; });
    debug::BreakCommand::Parse(line);
    BareName(Shorten(Demangle(line)));
    ShellSplit(line).IgnoreError();
  }
  if (ShellSplit(ShellJoin(lines)).value_or(std::vector<std::string>{"refused"}) != lines)
    std::abort();
  return !faults::ReadSanitizerLog(bytes, faults::SourceFinder(SourceMap({}))).findings.empty();
}

std::vector<std::string> Texts() {
  std::vector<std::string> texts = FilesIn("tests/data/findings/logs");
  for (std::string& text : texts) {
    text = text.substr(0, 1500) +
           "\n@!P0 STG.E.64 desc[UR4][R2.64+-0x10], R4 ;\nbreak 'a b.cu':3 block 1,2 thread 3 if i "
           "> 2\n_Z4blurIfLi3EEvPT_l\n";
  }
  return texts;
}

}  // namespace

std::vector<Target> StreamTargets() {
  return {{"mi", ReadAsMi, [] { return FilesIn("tests/data/recordings"); }},
          {"log", ReadAsLog, LoggedSessions},
          {"remote", ReadAsRemote, RemoteConversation},
          {"dap", ReadAsDap, DapRequests},
          {"text", ReadAsText, Texts}};
}

}  // namespace jdbg::fuzz

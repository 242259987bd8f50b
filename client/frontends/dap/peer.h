#ifndef JDBG_CLIENT_FRONTENDS_DAP_PEER_H_
#define JDBG_CLIENT_FRONTENDS_DAP_PEER_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <nlohmann/json.hpp>
#include <stop_token>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::dap {

using Json = nlohmann::json;
// The body of a response. A handler may also throw Json's exceptions, for a field of the wrong
// type.
using Result = absl::StatusOr<Json>;

struct Request {
  // Even on failure, it fills in what the answer needs, as far as that can be read.
  absl::Status Parse(const std::string& text);
  bool is_start() const { return command == "launch" || command == "attach"; }

  int64_t seq = 0;
  std::string command;
  Json arguments = Json::object();
  // Copies share it.
  std::stop_source cancel;
};

// A field that the protocol requires.
template <typename Value>
Value Required(const Json& object, const char* name) {
  return object.at(name).get<Value>();
}

// The editor at the other end. Thread-safe; writing waits while the editor does not read.
class Peer {
 public:
  explicit Peer(int output) : output_(output) {}

  // From the arguments of `initialize`.
  absl::Status Learn(const Json& abilities);

  void Respond(const Request& request, const Result& result);
  void Send(const char* event, Json body = Json::object());
  void Print(const char* category, const std::string& text);
  // These do nothing for an editor that has not asked for them.
  void SendProgress(const char* event, Json body);
  void InvalidateVariables();

  // Between its numbering of lines and ours.
  int64_t ToItsLine(uint32_t line) const { return int64_t{line} - 1 + first_line_; }
  uint32_t FromItsLine(int64_t line) const;
  int first_column() const { return first_column_; }
  Json Describe(const v1::Breakpoint& breakpoint) const;

 private:
  void Write(Json message);

  const int output_;
  std::atomic<int> first_line_ = 1;
  std::atomic<int> first_column_ = 1;
  std::atomic<bool> shows_progress_ = false;
  std::atomic<bool> takes_invalidation_ = false;
  std::mutex mutex_;
  int64_t last_seq_ = 0;
};

}  // namespace jdbg::dap

#endif  // JDBG_CLIENT_FRONTENDS_DAP_PEER_H_

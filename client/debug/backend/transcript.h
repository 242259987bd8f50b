#ifndef JDBG_CLIENT_DEBUG_BACKEND_TRANSCRIPT_H_
#define JDBG_CLIENT_DEBUG_BACKEND_TRANSCRIPT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "client/debug/backend/backend.h"

namespace jdbg::debug {

// The last debug session of a log, as requests and what the debugger answered to each.
//
// A request is looked for from the last one on, up to the program's next move, and then back to its
// last. So a jdbg that asks less, or in another order, still gets the answers of the right stop.
class Transcript {
 public:
  static absl::StatusOr<Transcript> Parse(absl::string_view log);

  const Subject& subject() const { return subject_; }
  // What the user typed.
  const std::vector<std::string>& commands() const { return commands_; }

  // Takes one line of MI with its token, and returns the debugger's lines for it.
  std::string Answer(const std::string& line);
  // The token that the latest request has in the log.
  const std::string& logged_token() const { return logged_token_; }
  // The log has the session's end.
  bool is_whole() const { return exchanges_.back().key == "-gdb-exit"; }
  // All is used, and the session would wait for a result or a stop for ever.
  bool is_stuck() const { return next_ == exchanges_.size() && (is_running_ || lacks_result_); }

 private:
  struct Exchange {
    std::string token;
    std::string key;
    std::vector<std::string> output;
    // The program starts or stops in it.
    bool has_move = false;
  };

  void Add(absl::string_view topic, const std::string& text);
  const Exchange* Find(const std::string& key);

  Subject subject_;
  std::vector<std::string> commands_;
  std::vector<Exchange> exchanges_;
  // While parsing: the first that has no result yet.
  size_t open_ = 0;
  // While answering: the first that has not been used.
  size_t next_ = 0;
  std::string logged_token_;
  bool is_running_ = false;
  bool lacks_result_ = false;
  // The present tokens, by those in the log.
  std::map<std::string, std::string> tokens_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_TRANSCRIPT_H_

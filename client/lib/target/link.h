#ifndef JDBG_CLIENT_LIB_TARGET_LINK_H_
#define JDBG_CLIENT_LIB_TARGET_LINK_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "client/lib/target/transport.h"
#include "jdbg/v1/agent.pb.h"

namespace jdbg {

// A byte stream to a target's agent: the process that carries it, past the agent's greeting.
class Link {
 public:
  static absl::StatusOr<std::unique_ptr<Link>> Open(const Transport& transport);

  // Starts the carrying process on one end of a socket, and returns it with the other end.
  static absl::StatusOr<std::pair<Subprocess, Fd>> StartCarrier(const Transport& transport,
                                                                int errors);

  // A spare link outlives this process for long enough to deliver its last words.
  bool is_spare() const { return !process_; }
  // Ends the carrying process. Any thread may call it.
  void Cut() const;
  Fd TakeSocket() { return std::move(socket_); }
  const v1::Greeting& greeting() const { return greeting_; }
  // What the carrying process has written to its standard error.
  std::string Errors() const;

 private:
  Link(std::optional<Subprocess> process, Fd socket, Fd errors)
      : process_(std::move(process)), socket_(std::move(socket)), errors_(std::move(errors)) {}

  static absl::StatusOr<std::unique_ptr<Link>> OpenAnew(const Transport& transport);
  absl::Status AwaitGreeting(const Transport& transport);

  std::optional<Subprocess> process_;
  Fd socket_;
  Fd errors_;
  v1::Greeting greeting_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_LINK_H_

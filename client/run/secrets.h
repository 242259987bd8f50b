#ifndef JDBG_CLIENT_RUN_SECRETS_H_
#define JDBG_CLIENT_RUN_SECRETS_H_

#include <google/protobuf/message.h>

#include <string>
#include <utility>
#include <vector>

#include "base/environment.h"

namespace jdbg {

// The values of variables whose names say that they are secret, and passwords in URLs.
class Secrets {
 public:
  explicit Secrets(const std::vector<Environment>& environments);

  // Each becomes three stars.
  std::string Hide(absl::string_view text) const;
  // Likewise in every text that the message holds.
  void Hide(google::protobuf::Message& message) const;

 private:
  void Add(const std::string& value);

  std::vector<std::pair<std::string, std::string>> replacements_;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_RUN_SECRETS_H_

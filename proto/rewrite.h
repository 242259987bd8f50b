#ifndef JDBG_PROTO_REWRITE_H_
#define JDBG_PROTO_REWRITE_H_

#include <google/protobuf/message.h>

#include <functional>
#include <string>

#include "base/secrets.h"
#include "base/text.h"

namespace jdbg {

// Passes each `string` field through `rewrite`, at any depth.
void RewriteTexts(google::protobuf::Message& message,
                  const std::function<std::string(const std::string&)>& rewrite);

inline void HideSecrets(const Secrets& secrets, google::protobuf::Message& message) {
  RewriteTexts(message, [&](const std::string& text) { return secrets.Hide(text); });
}

// proto3 refuses a `string` that is not UTF-8.
inline void RepairUtf8(google::protobuf::Message& message) { RewriteTexts(message, ValidUtf8); }

}  // namespace jdbg

#endif  // JDBG_PROTO_REWRITE_H_

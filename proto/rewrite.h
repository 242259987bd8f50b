#ifndef JDBG_PROTO_REWRITE_H_
#define JDBG_PROTO_REWRITE_H_

#include <google/protobuf/message.h>

#include <functional>
#include <string>

namespace jdbg {

// Passes each `string` field through `rewrite`, at any depth.
void RewriteTexts(google::protobuf::Message& message,
                  const std::function<std::string(const std::string&)>& rewrite);

}  // namespace jdbg

#endif  // JDBG_PROTO_REWRITE_H_

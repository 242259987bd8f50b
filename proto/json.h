#ifndef JDBG_PROTO_JSON_H_
#define JDBG_PROTO_JSON_H_

#include <google/protobuf/message.h>

#include <string>

#include "base/status.h"

namespace jdbg {

enum class JsonStyle {
  kStored,  // Indented, without the fields that have their default.
  kReport,  // Indented, with every field.
  kLine,    // On one line, with every field.
};

// Protobuf's JSON mapping, with the field names of the .proto files. It ends with a newline.
absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message, JsonStyle style);

// Skips unknown fields, so that a file from a newer jdbg shows its version.
[[nodiscard]] bool ParseJson(const std::string& json, google::protobuf::Message& message);

}  // namespace jdbg

#endif  // JDBG_PROTO_JSON_H_

#include "proto/json.h"

#include <google/protobuf/util/json_util.h>

#include "absl/strings/str_join.h"
#include "base/text.h"

namespace jdbg {

absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message, JsonStyle style) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = style != JsonStyle::kLine;
  options.always_print_primitive_fields = style != JsonStyle::kStored;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!MessageToJsonString(message, &json, options).ok()) {
    return absl::InvalidArgumentError("cannot write JSON: some text is not valid UTF-8");
  }
  return style == JsonStyle::kLine ? json + "\n" : json;
}

bool ParseJson(const std::string& json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  return JsonStringToMessage(absl::StrJoin(SplitLines(json), "\n"), &message, options).ok();
}

}  // namespace jdbg

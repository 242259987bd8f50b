#include "proto/rewrite.h"

#include <vector>

namespace jdbg {

void RewriteTexts(google::protobuf::Message& message,
                  const std::function<std::string(const std::string&)>& rewrite) {
  using Field = google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const Field*> fields;
  access.ListFields(message, &fields);
  for (const Field* field : fields) {
    const bool is_text = field->type() == Field::TYPE_STRING;
    if (!is_text && field->type() != Field::TYPE_MESSAGE) continue;
    if (!field->is_repeated()) {
      is_text ? access.SetString(&message, field, rewrite(access.GetString(message, field)))
              : RewriteTexts(*access.MutableMessage(&message, field), rewrite);
      continue;
    }
    for (int i = 0; i < access.FieldSize(message, field); ++i) {
      is_text ? access.SetRepeatedString(&message, field, i,
                                         rewrite(access.GetRepeatedString(message, field, i)))
              : RewriteTexts(*access.MutableRepeatedMessage(&message, field, i), rewrite);
    }
  }
}

}  // namespace jdbg

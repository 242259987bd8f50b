#ifndef JDBG_PROTO_FIELDS_H_
#define JDBG_PROTO_FIELDS_H_

#include <google/protobuf/repeated_ptr_field.h>

#include <string>
#include <vector>

#include "base/environment.h"

namespace jdbg {

using StringField = google::protobuf::RepeatedPtrField<std::string>;

inline std::vector<std::string> ToVector(const StringField& field) {
  return {field.begin(), field.end()};
}

inline StringField ToField(const std::vector<std::string>& strings) {
  return {strings.begin(), strings.end()};
}

inline Environment ToEnvironment(const StringField& field) {
  return ParseEnvironment(ToVector(field));
}

inline StringField ToField(const Environment& environment) {
  return ToField(FormatEnvironment(environment));
}

}  // namespace jdbg

#endif  // JDBG_PROTO_FIELDS_H_

#include "proto/lease_text.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"

namespace jdbg {

std::string Describe(const v1::Holder& holder) {
  return absl::StrCat(holder.name(), " (", absl::StrJoin(holder.purposes(), ", "), "), for ",
                      FormatSeconds(holder.seconds()));
}

std::string Describe(const v1::LeaseEvent::Waiting& waiting) {
  std::string text = waiting.has_holder() ? "the board is held by " + Describe(waiting.holder())
                                          : "the board is changing hands";
  if (waiting.ahead() > 0)
    absl::StrAppend(&text, "; ", Count(waiting.ahead(), "other"), " ahead of you");
  return text;
}

std::string Describe(const google::protobuf::RepeatedPtrField<v1::Change>& changes) {
  return absl::StrJoin(changes, "; ", [](std::string* text, const v1::Change& change) {
    absl::StrAppend(text, change.setting(), " ", change.state());
  });
}

}  // namespace jdbg

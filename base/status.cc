#include "base/status.h"

#include <system_error>

#include "absl/strings/str_cat.h"

namespace jdbg {

absl::Status ErrnoError(absl::string_view action, int error) {
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat("cannot ", action, ": ", std::generic_category().message(error))};
}

absl::Status WithNextStep(const absl::Status& status, absl::string_view next_step) {
  return {status.code(), absl::StrCat(status.message(), "\n", next_step)};
}

absl::Status WithContext(const absl::Status& status, absl::string_view context) {
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace jdbg

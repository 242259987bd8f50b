#include "client/debug/backend/backend.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "client/debug/backend/known_failures.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

// In the order of Subject::Kind.
constexpr std::array<absl::string_view, 6> kKindNames = {"launch", "child",    "attach",
                                                         "resume", "cpu-dump", "gpu-dump"};

}  // namespace

std::string Subject::Serialize() const {
  return absl::StrFormat("debugging: %s attached=%d restart=%d cuda=%d kernels=%d scratch=%s",
                         kKindNames.at(static_cast<size_t>(kind)), is_attached, can_restart,
                         is_cuda, can_stop_in_kernels, scratch_folder.native());
}

std::optional<Subject> Subject::Parse(const std::string& text) {
  static const LazyRE2 kLine = {
      R"(debugging: (\S+) attached=(\d) restart=(\d) cuda=(\d) kernels=(\d) scratch=(.*))",
      RE2::Latin1};
  std::string kind;
  std::array<int, 4> flags{};
  std::string scratch;
  if (!RE2::FullMatch(text, *kLine, &kind, &flags[0], &flags[1], &flags[2], &flags[3], &scratch))
    return std::nullopt;
  const auto* const name = std::ranges::find(kKindNames, kind);
  if (name == kKindNames.end()) return std::nullopt;
  return Subject{static_cast<Kind>(name - kKindNames.begin()),
                 flags[0] != 0,
                 flags[1] != 0,
                 flags[2] != 0,
                 flags[3] != 0,
                 scratch};
}

void Backend::NoteKnownFailure(absl::string_view output) {
  known_failure_.Update(FindKnownFailure(output));
}

}  // namespace jdbg::debug

#include "client/run/secrets.h"

#include <re2/re2.h>

#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "proto/rewrite.h"

namespace jdbg {
namespace {

// Anything shorter, such as "1" or "false", would spoil ordinary text.
constexpr size_t kMinSecretBytes = 6;

}  // namespace

Secrets::Secrets(const std::vector<Environment>& environments) {
  static const LazyRE2 kSecretName = {
      "(?i)(^|_)(KEY|PASS|PAT|AUTH|JWT|COOKIE)(_|$)|(TOKEN|APIKEY)(_|$)|SECRET|PASSW|PASSPHRASE|"
      "CREDENTIAL"};
  static const LazyRE2 kPlaceOfOne = {"(?i)_(SOCK|FILE|PATH|DIR)$"};
  static const LazyRE2 kUrlPassword = {"://[^/@:]*:([^/@]+)@", RE2::Latin1};
  for (const Environment& environment : environments) {
    for (const auto& [name, value] : environment) {
      if (std::string password; RE2::PartialMatch(value, *kUrlPassword, &password)) Add(password);
      if (!RE2::PartialMatch(name, *kSecretName) || RE2::PartialMatch(name, *kPlaceOfOne)) continue;
      // Line by line, since a terminal changes line ends.
      for (const std::string& line : SplitLines(value)) Add(line);
    }
  }
}

void Secrets::Add(const std::string& value) {
  if (value.size() < kMinSecretBytes) return;
  replacements_.emplace_back(value, "***");
  if (Printable(value) != value) replacements_.emplace_back(Printable(value), "***");
}

std::string Secrets::Hide(absl::string_view text) const {
  return absl::StrReplaceAll(text, replacements_);
}

void Secrets::Hide(google::protobuf::Message& message) const {
  RewriteTexts(message, [this](const std::string& text) { return Hide(text); });
}

}  // namespace jdbg

#include "client/run/secrets.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/mman.h>

#include <cstring>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "proto/rewrite.h"

namespace jdbg {
namespace {

// Anything shorter, such as "1" or "false", would spoil ordinary text.
constexpr size_t kMinSecretBytes = 6;

// The group is the password, which may itself hold an @.
const RE2& UrlWithPassword() {
  static const LazyRE2 kUrl = {R"(://[^/:\s\x00]*:([^/\s\x00]+)@)", RE2::Latin1};
  return *kUrl;
}

// A copy of a string passes through registers, and the stack then has pieces of it. This overwrites
// each run of eight bytes that is part of a secret.
void OverwritePieces(const std::vector<std::string>& secrets, char* bytes, size_t size) {
  std::set<uint64_t> pieces;
  // Rules out nearly all other bytes at once.
  std::vector<bool> may_be_piece(size_t{1} << 20);
  const auto slot = [](uint64_t piece) { return (piece * 0x9e3779b97f4a7c15) >> 44; };
  uint64_t piece = 0;
  for (const std::string& secret : secrets) {
    // The pieces of a path would be those of the libraries' paths too.
    for (size_t at = 0; !secret.starts_with('/') && at + sizeof piece <= secret.size() + 1; ++at) {
      std::memcpy(&piece, secret.c_str() + at, sizeof piece);
      pieces.insert(piece);
      may_be_piece[slot(piece)] = true;
    }
  }
  // A byte is overwritten only once no later piece can hold it.
  for (size_t at = 0, found_until = 0; !pieces.empty() && at < size; ++at) {
    if (at + sizeof piece <= size) {
      std::memcpy(&piece, bytes + at, sizeof piece);
      if (may_be_piece[slot(piece)] && pieces.contains(piece)) found_until = at + sizeof piece;
    }
    if (at < found_until && bytes[at] != '\0') bytes[at] = '*';
  }
}

// Overwrites the first group of each match.
void Overwrite(const RE2& pattern, char* bytes, size_t size) {
  re2::StringPiece rest(bytes, size);
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, pattern, &found);) {
    std::memset(bytes + (found.data() - bytes), '*', found.size());
  }
}

}  // namespace

Secrets::Secrets(const std::vector<Environment>& environments) {
  static const LazyRE2 kSecretName = {
      "(?i)(^|_)(KEY|PASS|PAT|AUTH|JWT|COOKIE)(_|$)|(TOKEN|APIKEY)(_|$)|SECRET|PASSW|PASSPHRASE|"
      "CREDENTIAL"};
  static const LazyRE2 kPlaceOfOne = {"(?i)_(SOCK|FILE|PATH|DIR)$"};

  for (const Environment& environment : environments) {
    for (const auto& [name, value] : environment) {
      AddUrlPasswords(value);
      if (!RE2::PartialMatch(name, *kSecretName) || RE2::PartialMatch(name, *kPlaceOfOne)) continue;
      // Line by line, since a terminal changes line ends.
      for (const std::string& line : SplitLines(value)) Add(line);
    }
  }
}

void Secrets::AddUrlPasswords(absl::string_view text) {
  re2::StringPiece rest(text.data(), text.size());
  for (std::string password; RE2::FindAndConsume(&rest, UrlWithPassword(), &password);)
    Add(password);
}

void Secrets::Add(const std::string& value) {
  if (value.size() < kMinSecretBytes) return;
  replacements_.emplace_back(value, "***");
  if (Printable(value) != value) replacements_.emplace_back(Printable(value), "***");
}

std::string Secrets::Hide(absl::string_view text) const {
  const std::string known = absl::StrReplaceAll(text, replacements_);
  std::string hidden;
  const char* copied = known.data();
  re2::StringPiece rest(known);
  for (re2::StringPiece password; RE2::FindAndConsume(&rest, UrlWithPassword(), &password);
       copied = password.end()) {
    hidden.append(copied, password.begin()).append("***");
  }
  return hidden.append(copied, known.data() + known.size());
}

void Secrets::Hide(google::protobuf::Message& message) const {
  RewriteTexts(message, [this](const std::string& text) { return Hide(text); });
}

absl::Status Secrets::HideInMemory(const Path& file,
                                   const std::vector<std::string>& environment) const {
  const size_t size = std::filesystem::file_size(file);
  if (size == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Fd opened, OpenFile(file, O_RDWR));
  void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, opened.get(), 0);
  if (memory == MAP_FAILED) return ErrnoError("read the dump");
  const absl::Cleanup unmap = [&] { munmap(memory, size); };

  RE2::Options options(RE2::Latin1);
  options.set_longest_match(true);
  options.set_max_mem(int64_t{256} << 20);
  const auto hide = [&](const std::vector<std::string>& texts, const char* followed_by) {
    const auto quote = [](std::string* all, const std::string& text) {
      *all += RE2::QuoteMeta(text);
    };
    const RE2 pattern("(" + absl::StrJoin(texts, "|", quote) + ")" + followed_by, options);
    if (!pattern.ok())
      return absl::InternalError("cannot search the dump for secrets: " + pattern.error());
    if (!texts.empty()) Overwrite(pattern, static_cast<char*>(memory), size);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(hide(environment, R"(\x00)"));
  Overwrite(UrlWithPassword(), static_cast<char*>(memory), size);
  std::vector<std::string> values;
  values.reserve(replacements_.size());
  for (const auto& [value, stars] : replacements_) values.push_back(value);
  RETURN_IF_ERROR(hide(values, ""));
  OverwritePieces(values, static_cast<char*>(memory), size);
  return absl::OkStatus();
}

}  // namespace jdbg

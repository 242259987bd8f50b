#include "base/secrets.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/mman.h>

#include <array>
#include <cstring>
#include <set>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"

namespace jdbg {
namespace {

// Anything shorter, such as "1" or "false", would spoil ordinary text.
constexpr size_t kMinSecretBytes = 6;
constexpr size_t kLongSecretBytes = 100;
constexpr size_t kSecretPartBytes = 20;

// In each, the group is the secret. JSON may have put a backslash before each slash.
const std::array<LazyRE2, 3> kUrlSecrets = {{
    // The password may hold an @ or a slash.
    {R"(:\\?/\\?/[^/:\s\x00]*:([^/\s\x00]+|[^\s\x00@"']*[^/\s\x00@])@)", RE2::Latin1},
    // A token in place of a user's name.
    {R"(:\\?/\\?/([\w-]{20,})@)", RE2::Latin1},
    {R"((?i)[?&;][\w-]*(?:password|passwd|pwd|token|secret|api_?key|signature)=([^&;\s\x00"']+))",
     RE2::Latin1},
}};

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
  for (const Environment& environment : environments) AddFromEnvironment(environment);
}

void Secrets::AddFromEnvironment(const Environment& environment) {
  for (const auto& [name, value] : environment) AddVariable(name, value);
}

void Secrets::AddFromWords(const std::vector<std::string>& words) {
  static const LazyRE2 kAssignment = {R"((?:^|\s)-*([A-Za-z_][\w-]*)=("[^"]*|'[^']*|\S+))",
                                      RE2::Latin1};
  std::string option;
  for (const std::string& word : words) {
    AddVariable(word.starts_with('-') ? "" : option, word);
    option = word.starts_with("--") && !absl::StrContains(word, '=') ? word.substr(2) : "";
    // A word may be a whole line for a shell.
    re2::StringPiece rest(word);
    for (std::string name, value; RE2::FindAndConsume(&rest, *kAssignment, &name, &value);) {
      AddVariable(name,
                  value.starts_with('"') || value.starts_with('\'') ? value.substr(1) : value);
    }
  }
}

void Secrets::AddVariable(const std::string& name, const std::string& value) {
  static const LazyRE2 kSecretName = {
      "(?i)(^|[_-])(KEY|PASS|PAT|PSK|AUTH|JWT|COOKIE)([_-]|$)|(TOKEN|APIKEY)([_-]|$)|[_-]PWD$|"
      "SECRET|PASSW|PASSPHRASE|"
      "CREDENTIAL"};
  static const LazyRE2 kPlaceOfOne = {"(?i)[_-](SOCK|FILE|PATH|DIR)$"};
  for (const LazyRE2& pattern : kUrlSecrets) {
    re2::StringPiece rest(value);
    for (std::string secret; RE2::FindAndConsume(&rest, *pattern, &secret);) Add(secret);
  }
  if (!RE2::PartialMatch(name, *kSecretName) || RE2::PartialMatch(name, *kPlaceOfOne)) return;
  // Line by line, since a terminal changes line ends.
  for (const std::string& line : SplitLines(value)) Add(line);
}

void Secrets::Add(const std::string& value) {
  if (value.size() < kMinSecretBytes) return;
  // JSON escapes a text once. gdb does too, and then MI again, which writes other bytes in octal.
  const auto escape = [](const std::string& text) {
    return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}});
  };
  const auto in_c = [](const std::string& text) {
    return absl::StrReplaceAll(absl::CEscape(text), {{"\\'", "'"}});
  };
  std::vector<std::string> parts = {value};
  // gdb shows only the start of a long one. The parts of a path would be those of other paths too.
  for (size_t at = 0; value.size() > kLongSecretBytes && !value.starts_with('/') &&
                      at + kSecretPartBytes <= value.size();
       at += kSecretPartBytes)
    parts.push_back(value.substr(at, kSecretPartBytes));
  for (const std::string& part : parts) {
    for (const std::string& form : {part, Printable(part), escape(part), escape(escape(part)),
                                    in_c(part), in_c(escape(part)), in_c(in_c(part))})
      replacements_.emplace(form, "***");
  }
}

std::string Secrets::Hide(absl::string_view text) const {
  std::string hidden = absl::StrReplaceAll(text, replacements_);
  for (const LazyRE2& pattern : kUrlSecrets) {
    const std::string before = std::exchange(hidden, "");
    const char* copied = before.data();
    re2::StringPiece rest(before);
    for (re2::StringPiece secret; RE2::FindAndConsume(&rest, *pattern, &secret);
         copied = secret.end()) {
      hidden.append(copied, secret.begin()).append("***");
    }
    hidden.append(copied, before.data() + before.size());
  }
  return hidden;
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
  for (const LazyRE2& pattern : kUrlSecrets) Overwrite(*pattern, static_cast<char*>(memory), size);
  std::vector<std::string> values;
  values.reserve(replacements_.size());
  for (const auto& [value, stars] : replacements_) values.push_back(value);
  RETURN_IF_ERROR(hide(values, ""));
  OverwritePieces(values, static_cast<char*>(memory), size);
  return absl::OkStatus();
}

}  // namespace jdbg

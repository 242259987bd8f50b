#include "agent/board/journal.h"

#include "absl/strings/str_cat.h"
#include "base/desktop.h"
#include "proto/json.h"

namespace jdbg::agent {
namespace {

constexpr uint32_t kJournalFormat = 1;

}  // namespace

absl::StatusOr<std::vector<Entry>> LoadJournal(const System& system) {
  if (!system.Exists(kJournalFile)) return std::vector<Entry>();
  ASSIGN_OR_RETURN(const std::string json, ReadFile(system.At(kJournalFile)));
  v1::Journal journal;
  if (!ParseJson(json, journal) || journal.format_version() == 0) {
    return absl::DataLossError(absl::StrCat(
        kJournalFile,
        " is damaged\nRestore the settings in it by hand, remove it, and run `jdbg board "
        "restore`."));
  }
  if (journal.format_version() > kJournalFormat) {
    return absl::FailedPreconditionError(absl::StrCat(
        kJournalFile, " was written by a newer jdbg\nRun `jdbg target add` with that version."));
  }
  std::vector<Entry> entries(journal.entries().begin(), journal.entries().end());
  if (journal.boot_id() != system.Read(kBootIdFile).value_or("")) {
    std::erase_if(entries, [](const Entry& entry) {
      return entry.kind() == Entry::KIND_FILE || entry.kind() == Entry::KIND_SERVICE_WATCHDOGS;
    });
  }
  return entries;
}

absl::Status SaveJournal(System& system, const std::vector<Entry>& entries) {
  if (entries.empty()) return system.Save(kJournalFile, std::nullopt);
  v1::Journal journal;
  journal.set_format_version(kJournalFormat);
  journal.set_boot_id(system.Read(kBootIdFile).value_or(""));
  journal.mutable_entries()->Add(entries.begin(), entries.end());
  ASSIGN_OR_RETURN(const std::string json, ToJson(journal, JsonStyle::kStored));
  return system.Save(kJournalFile, json);
}

}  // namespace jdbg::agent

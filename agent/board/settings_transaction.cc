#include "agent/board/settings_transaction.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "agent/board/journal.h"
#include "base/text.h"

namespace jdbg::agent {
namespace {

struct Failure {
  Entry entry;
  // OK for an entry that was not tried.
  absl::Status status;
};

std::vector<Entry> WithFailures(std::vector<Entry> entries, const std::vector<Failure>& failures) {
  for (auto failure = failures.rbegin(); failure != failures.rend(); ++failure) {
    entries.push_back(failure->entry);
  }
  return entries;
}

bool IsSo(const Entry& entry) { return entry.old_value() == entry.new_value(); }

void AddOnce(const v1::Change& change, std::vector<v1::Change>& changes) {
  const auto is_same = [&](const v1::Change& other) { return other.setting() == change.setting(); };
  if (std::none_of(changes.begin(), changes.end(), is_same)) changes.push_back(change);
}

}  // namespace

absl::Status SettingsTransaction::Load() {
  if (is_loaded_) return absl::OkStatus();
  ASSIGN_OR_RETURN(entries_, LoadJournal(system_));
  is_loaded_ = true;
  return absl::OkStatus();
}

absl::StatusOr<v1::LeaseEvent::Granted> SettingsTransaction::Apply(
    const v1::LeaseRequest& request) {
  v1::LeaseEvent::Granted granted;
  const std::vector<Setting> settings = RequestedSettings(request);
  if (settings.empty()) return granted;
  RETURN_IF_ERROR(Load());
  const auto explain = [](const Setting& setting, const absl::Status& status) {
    return WithContext(status, "cannot change the " + setting.name);
  };
  // A refusal comes before anything has changed.
  for (const Setting& setting : settings) {
    RETURN_IF_ERROR(explain(setting, setting.plan(system_, entries_).status()));
  }
  const size_t before = entries_.size();
  for (const Setting& setting : settings) {
    const absl::Status made = explain(setting, Make(setting, granted));
    if (made.ok()) continue;
    return WithNextStep(
        made,
        RollBack(before).problems().empty()
            ? "No setting was changed. Leave that setting out, or see `jdbg doctor`."
            : "Some of the board's settings could not be restored. Run `jdbg board restore`.");
  }
  return granted;
}

absl::Status SettingsTransaction::Make(const Setting& setting, v1::LeaseEvent::Granted& granted) {
  ASSIGN_OR_RETURN(SettingWrites plan, setting.plan(system_, entries_));
  if (!plan.lack.empty()) {
    granted.add_warnings(absl::StrCat("left the ", setting.name, " alone: ", plan.lack));
    return absl::OkStatus();
  }
  if (std::all_of(plan.entries.begin(), plan.entries.end(), IsSo)) return absl::OkStatus();
  // A clock that happens to be at its ceiling must still be told to stay there.
  std::erase_if(plan.entries,
                [](const Entry& entry) { return IsSo(entry) && !entry.is_volatile(); });

  v1::Change& change = *granted.add_changes();
  change.set_setting(setting.name);
  change.set_state(Printable(plan.state));
  std::vector<Entry> journal = entries_;
  for (Entry& entry : plan.entries) {
    *entry.mutable_change() = change;
    journal.push_back(entry);
  }
  RETURN_IF_ERROR(SaveJournal(system_, journal));

  // Only what has been tried is rolled back.
  for (const Entry& entry : plan.entries) {
    entries_.push_back(entry);
    if (!entry.new_value().empty()) RETURN_IF_ERROR(WriteValue(system_, entry, entry.new_value()));
  }
  for (const Entry& entry : plan.entries) {
    if (!entry.new_value().empty()) RETURN_IF_ERROR(ExpectValue(system_, entry, entry.new_value()));
  }
  return absl::OkStatus();
}

v1::Restored SettingsTransaction::Restore() {
  v1::Restored restored;
  if (const absl::Status loaded = Load(); !loaded.ok()) {
    restored.add_problems(std::string(loaded.message()));
  } else if (!entries_.empty() || system_.Exists(kJournalFile)) {
    restored = RollBack(0);
  }
  return restored;
}

absl::Status SettingsTransaction::PutBack(const Entry& entry) {
  if (entry.is_volatile()) return WriteValue(system_, entry, entry.old_value());
  if (ReadValue(system_, entry).value_or("") == entry.old_value()) return absl::OkStatus();
  RETURN_IF_ERROR(WriteValue(system_, entry, entry.old_value()));
  return ExpectValue(system_, entry, entry.old_value());
}

v1::Restored SettingsTransaction::RollBack(size_t kept) {
  // Newest first.
  std::vector<Failure> failures;
  std::vector<v1::Change> changes;
  bool is_mode_left = false;
  for (; entries_.size() > kept; entries_.pop_back()) {
    const Entry& entry = entries_.back();
    AddOnce(entry.change(), changes);
    // An older entry for the same value has the last word.
    std::erase_if(failures, [&](const Failure& newer) { return IsSameValue(newer.entry, entry); });
    // The newer entries may be about CPUs that the old mode turns off, so they must not be retried.
    if (entry.kind() == Entry::KIND_POWER_MODE) {
      SaveJournal(system_, WithFailures(entries_, failures)).IgnoreError();
    }
    // The limits that a mode resets must wait for that mode.
    const bool must_wait = is_mode_left && entry.new_value().empty();
    const absl::Status status = must_wait ? absl::OkStatus() : PutBack(entry);
    if (must_wait || !status.ok()) failures.push_back({entry, status});
    is_mode_left |= !status.ok() && entry.kind() == Entry::KIND_POWER_MODE;
  }

  v1::Restored restored;
  entries_ = WithFailures(std::move(entries_), failures);
  for (const Failure& failure : failures) {
    const std::string& setting = failure.entry.change().setting();
    std::erase_if(changes, [&](const v1::Change& change) { return change.setting() == setting; });
    if (failure.status.ok()) continue;
    restored.add_problems(
        Printable(absl::StrCat("cannot restore the ", setting, ": ", failure.status.message())));
  }
  restored.mutable_changes()->Add(changes.rbegin(), changes.rend());
  if (const absl::Status saved = SaveJournal(system_, entries_); !saved.ok()) {
    restored.add_problems(std::string(saved.message()));
  }
  return restored;
}

std::vector<v1::Change> SettingsTransaction::InForce() const {
  std::vector<v1::Change> changes;
  for (const Entry& entry : entries_) AddOnce(entry.change(), changes);
  return changes;
}

}  // namespace jdbg::agent

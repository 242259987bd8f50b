#include "agent/board/plan.h"

namespace jdbg::agent {

Entry* SettingWrites::Set(const System& system, const Path& file, const std::string& value) {
  const std::optional<std::string> old_value = system.Read(file);
  if (!old_value) return nullptr;
  Entry& entry = entries.emplace_back();
  entry.set_kind(Entry::KIND_FILE);
  entry.set_path(file);
  entry.set_old_value(*old_value);
  entry.set_new_value(value);
  return &entry;
}

}  // namespace jdbg::agent

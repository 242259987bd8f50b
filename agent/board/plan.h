#ifndef JDBG_AGENT_BOARD_PLAN_H_
#define JDBG_AGENT_BOARD_PLAN_H_

#include <string>
#include <vector>

#include "agent/board/values.h"

namespace jdbg::agent {

// The writes that make one setting so, in order, each with the value that it replaces.
struct SettingWrites {
  // Adds a write to a file, if the board has that file. Returns the entry, or null.
  Entry* Set(const System& system, const Path& file, const std::string& value);
  // Records a file's value, to have it put back after a later entry has been.
  void Keep(const System& system, const Path& file) { Set(system, file, ""); }

  // What the setting then is, for people.
  std::string state;
  std::vector<Entry> entries;
  // Why the board has no such control, if so.
  std::string lack;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_PLAN_H_

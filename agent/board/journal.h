#ifndef JDBG_AGENT_BOARD_JOURNAL_H_
#define JDBG_AGENT_BOARD_JOURNAL_H_

#include <vector>

#include "agent/board/values.h"

namespace jdbg::agent {

inline constexpr const char* kJournalFile = "/var/lib/jdbg/journal";

// The changes in force, oldest first. Those that a boot has since undone are left out.
absl::StatusOr<std::vector<Entry>> LoadJournal(const System& system);

// Once this has returned, the entries survive a power cut.
absl::Status SaveJournal(System& system, const std::vector<Entry>& entries);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_BOARD_JOURNAL_H_

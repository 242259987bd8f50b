#ifndef JDBG_CLIENT_FRONTENDS_GDB_DROP_IN_H_
#define JDBG_CLIENT_FRONTENDS_GDB_DROP_IN_H_

// jdbg-gdb becomes the host's real cuda-gdb, so that an IDE's streams, signals and process id mean
// what they always do. A helper that it starts first holds the board, and gdb calls on that at each
// `run`.

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace jdbg::gdb {

// The command with which jdbg is that helper.
inline constexpr const char* kHelperCommand = "gdb-helper";
// The socket between the two, in gdb and in the helper. sh can name no higher descriptor.
inline constexpr int kHelperSocket = 9;

// Returns only on failure: with a code to exit with, if the helper has already said why.
absl::StatusOr<int> BecomeGdb(const std::vector<std::string>& arguments);

}  // namespace jdbg::gdb

#endif  // JDBG_CLIENT_FRONTENDS_GDB_DROP_IN_H_

#ifndef JDBG_CLIENT_FRONTENDS_TERMINAL_PROGRESS_BAR_H_
#define JDBG_CLIENT_FRONTENDS_TERMINAL_PROGRESS_BAR_H_

#include <cstdint>
#include <functional>

namespace jdbg {

// Returns a function that draws a transfer's progress on standard error, if that is a terminal. The
// bar is erased when the transfer is done, or the function is destroyed.
std::function<void(uint64_t done_bytes, uint64_t total_bytes)> ShowProgress();

}  // namespace jdbg

#endif  // JDBG_CLIENT_FRONTENDS_TERMINAL_PROGRESS_BAR_H_

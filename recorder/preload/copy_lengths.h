#ifndef JDBG_RECORDER_PRELOAD_COPY_LENGTHS_H_
#define JDBG_RECORDER_PRELOAD_COPY_LENGTHS_H_

// The driver refuses a copy that goes past an allocation's end. Where `--guard` or memcheck has
// made the allocation larger, it would allow one, and the bug would be hidden.

#include <initializer_list>
#include <optional>

#include "recorder/preload/hook.h"

namespace jdbg::recorder {

// The length to give the driver for a copy or a memset at these addresses. Unset if the call is to
// fail without it.
std::optional<size_t> CheckCopyLength(const Real& real, std::initializer_list<Handle> addresses,
                                      size_t bytes);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_COPY_LENGTHS_H_

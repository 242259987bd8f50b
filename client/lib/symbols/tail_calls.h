#ifndef JDBG_CLIENT_LIB_SYMBOLS_TAIL_CALLS_H_
#define JDBG_CLIENT_LIB_SYMBOLS_TAIL_CALLS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "base/elf_image.h"

namespace jdbg {

// A function whose last act is a call leaves no frame in an optimised build, and a function that
// only launches a kernel is such a one. Given an address in a call, and that of the next frame
// inside it if that is in the same file, this returns the addresses of the calls between them, the
// innermost first. Nothing unless the debug information leaves only one way.
std::vector<uint64_t> FindTailCalls(const ElfImage& image, uint64_t call,
                                    std::optional<uint64_t> inner);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_TAIL_CALLS_H_

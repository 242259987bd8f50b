#ifndef JDBG_CLIENT_LIB_SYMBOLS_INLINING_H_
#define JDBG_CLIENT_LIB_SYMBOLS_INLINING_H_

#include <elfutils/libdw.h>

#include <cstdint>
#include <string>
#include <vector>

#include "jdbg/v1/faults.pb.h"

namespace jdbg {

v1::SourceLocation MakeLocation(const std::string& file, uint32_t line);

// Splits `frame`, which has the innermost line at `address`, into one frame for each call that the
// debug information says was inlined there. `unit` is a compilation unit.
std::vector<v1::Frame> ExpandInlinedCalls(Dwarf_Die unit, uint64_t address, const v1::Frame& frame);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_SYMBOLS_INLINING_H_

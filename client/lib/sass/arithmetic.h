#ifndef JDBG_CLIENT_LIB_SASS_ARITHMETIC_H_
#define JDBG_CLIENT_LIB_SASS_ARITHMETIC_H_

// The integer instructions that addresses are made with.

#include <functional>
#include <optional>

#include "client/lib/sass/instruction.h"

namespace jdbg::sass {

// An operand's bits, before its sign or half is applied.
using ReadOperand = std::function<std::optional<uint32_t>(const Operand&)>;

// What the instruction writes to `wanted`, if it runs. Unset unless every modifier is understood,
// and every operand that matters is known.
std::optional<uint32_t> Compute(const Instruction& instruction, uint32_t sm, Register wanted,
                                const ReadOperand& read);

}  // namespace jdbg::sass

#endif  // JDBG_CLIENT_LIB_SASS_ARITHMETIC_H_

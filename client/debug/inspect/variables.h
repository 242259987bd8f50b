#ifndef JDBG_CLIENT_DEBUG_INSPECT_VARIABLES_H_
#define JDBG_CLIENT_DEBUG_INSPECT_VARIABLES_H_

// Variables, from what the debugger says of them.

#include <string>
#include <vector>

#include "client/debug/inspect/types.h"
#include "client/lib/mi/channel.h"

namespace jdbg::debug {

// gdb refuses to read a large array or structure whole. Its parts can still be read.
inline constexpr const char* kTooLarge = "more than max-value-size";
inline constexpr const char* kUnread = "{...}";

// On one line, and without the address of a reference.
std::string CleanValue(std::string value);

// Cleans its value, and says whether it has children. MI says that only for a variable object,
// which costs round trips.
Variable Classify(Variable variable);

// From the answers to -stack-list-variables, with simple values and with all.
std::vector<Variable> DecodeLocals(const mi::Value& typed, const mi::Value& whole);

// MI gives only the address of an expression that is a reference. This reads what is there.
std::string FollowReference(mi::Channel& channel, const std::string& expression, std::string value);

// `count` of them from `start`, with no values.
std::vector<Variable> ListElements(const Variable& array, int start, int count);
// The members and base classes of the variable object, or what it points to, with no values.
absl::StatusOr<std::vector<Variable>> ListMembers(mi::Channel& channel, const std::string& object,
                                                  const Variable& parent);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_VARIABLES_H_

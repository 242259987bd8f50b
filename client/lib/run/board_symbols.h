#ifndef JDBG_CLIENT_LIB_RUN_BOARD_SYMBOLS_H_
#define JDBG_CLIENT_LIB_RUN_BOARD_SYMBOLS_H_

#include "client/lib/symbols/symbol_store.h"
#include "client/lib/target/agent_client.h"

namespace jdbg {

// For a program that jdbg has not deployed: copies into the store those of the user's files on the
// board that have the lines which the explanation lacks. Returns whether there were any.
bool FetchMissingSymbols(AgentClient& agent, const v1::Explanation& explanation,
                         const SymbolStore& symbols);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_RUN_BOARD_SYMBOLS_H_

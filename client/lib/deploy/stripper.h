#ifndef JDBG_CLIENT_LIB_DEPLOY_STRIPPER_H_
#define JDBG_CLIENT_LIB_DEPLOY_STRIPPER_H_

#include "client/lib/deploy/file_set.h"
#include "client/lib/symbols/symbol_store.h"

namespace jdbg {

// Puts copies without host symbols in the place of the set's programs and libraries. The copies are
// kept in the store. GPU code stays as it is.
absl::Status Strip(const SymbolStore& store, const Job& job, FileSet& files);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_STRIPPER_H_

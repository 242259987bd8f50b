#ifndef JDBG_CLIENT_DEPLOY_STRIPPER_H_
#define JDBG_CLIENT_DEPLOY_STRIPPER_H_

#include "client/deploy/file_set.h"
#include "client/symbols/symbol_store.h"

namespace jdbg {

// Puts copies without host symbols in the place of the set's programs and libraries. The copies are
// kept in the store. GPU code stays as it is.
absl::Status Strip(const SymbolStore& store, FileSet& files);

}  // namespace jdbg

#endif  // JDBG_CLIENT_DEPLOY_STRIPPER_H_

#include "base/version.h"

namespace jdbg {

const char* Version() { return JDBG_VERSION; }

}  // namespace jdbg

#ifndef JDBG_BASE_VERSION_H_
#define JDBG_BASE_VERSION_H_

namespace jdbg {

// This release, as MAJOR.MINOR.PATCH.
const char* Version();

}  // namespace jdbg

#endif  // JDBG_BASE_VERSION_H_

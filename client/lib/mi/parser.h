#ifndef JDBG_CLIENT_LIB_MI_PARSER_H_
#define JDBG_CLIENT_LIB_MI_PARSER_H_

#include "client/lib/mi/record.h"

namespace jdbg::mi {

// Parses one line, given without its end. It cannot fail: what is not MI comes back as a raw
// record.
Record ParseLine(absl::string_view line);

}  // namespace jdbg::mi

#endif  // JDBG_CLIENT_LIB_MI_PARSER_H_

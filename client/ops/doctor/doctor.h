#ifndef JDBG_CLIENT_OPS_DOCTOR_DOCTOR_H_
#define JDBG_CLIENT_OPS_DOCTOR_DOCTOR_H_

#include <functional>

#include "client/lib/project/board_options.h"
#include "client/lib/target/transport.h"
#include "jdbg/v1/board.pb.h"

namespace jdbg::doctor {

using Report = std::function<void(const v1::Finding&)>;

// Checks the host, the link and the board, and reports each finding as it is made. It goes as far
// as the link lets it. `local` reaches this machine. Only `options` can make it change the board.
void RunChecks(const Transport& target, const Transport& local, const BoardOptions& options,
               const Report& report);

}  // namespace jdbg::doctor

#endif  // JDBG_CLIENT_OPS_DOCTOR_DOCTOR_H_

#ifndef JDBG_CLIENT_OPS_DOCTOR_REPAIRS_H_
#define JDBG_CLIENT_OPS_DOCTOR_REPAIRS_H_

// What `jdbg doctor --fix` does. None of it stops a program, or weakens the board's protection for
// anyone but the user who asks.

#include <string>

#include "client/lib/target/board_admin.h"
#include "jdbg/v1/board.pb.h"

namespace jdbg::doctor {

// "add your user on the board to group debug". Empty for a repair that this jdbg does not know.
std::string DescribeRepair(const v1::Finding::Repair& repair);

absl::Status MakeRepair(const v1::Finding::Repair& repair, const Transport& transport,
                        BoardAdmin& admin);

}  // namespace jdbg::doctor

#endif  // JDBG_CLIENT_OPS_DOCTOR_REPAIRS_H_

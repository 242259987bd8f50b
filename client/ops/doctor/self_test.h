#ifndef JDBG_CLIENT_OPS_DOCTOR_SELF_TEST_H_
#define JDBG_CLIENT_OPS_DOCTOR_SELF_TEST_H_

// Uses each feature on a board as a person would, with jdbg's own commands and a tiny project.

#include <map>
#include <string>
#include <vector>

#include "client/ops/doctor/doctor.h"

namespace jdbg::doctor {

struct Transcript {
  std::string title;
  std::string text;
};

// `flags` has the board's options by their keys. The desktop and the power mode change only if they
// say so. It leaves nothing on the board but dumps.
std::vector<Transcript> RunSelfTest(const Transport& target,
                                    const std::map<std::string, std::string>& flags,
                                    const Report& report);

}  // namespace jdbg::doctor

#endif  // JDBG_CLIENT_OPS_DOCTOR_SELF_TEST_H_

#ifndef JDBG_CLIENT_LIB_FAULTS_REFUSAL_H_
#define JDBG_CLIENT_LIB_FAULTS_REFUSAL_H_

#include <string>

#include "jdbg/v1/faults.pb.h"

namespace jdbg::faults {

// Why the driver refused it, and what to change.
std::string ExplainRefusal(const v1::RefusedLaunch& refusal);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_REFUSAL_H_

#ifndef JDBG_CLIENT_LIB_FAULTS_REFUSAL_H_
#define JDBG_CLIENT_LIB_FAULTS_REFUSAL_H_

#include <string>

#include "jdbg/v1/faults.pb.h"

namespace jdbg::faults {

// Why the driver refused it, and what to change.
std::string ExplainRefusal(const v1::RefusedLaunch& refusal);

// Whether the program looks at the launch's result, and then launches another kernel in its place.
// Two steps of a pipeline can have the same arguments too, so this needs the launch's source.
bool FallsBack(const v1::RefusedLaunch& refusal);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_REFUSAL_H_

#ifndef JDBG_CLIENT_LIB_FAULTS_EXPLANATION_VIEW_H_
#define JDBG_CLIENT_LIB_FAULTS_EXPLANATION_VIEW_H_

#include <string>

#include "client/lib/faults/page.h"
#include "client/lib/job/style.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::faults {

// For people. Long names are shortened, and so are long lists.
std::string FormatExplanation(const v1::Explanation& explanation, const Painter& paint);

// Its parts: "illegal address in scatter(float*, int, long)", and the rows of the thread and its
// access.
std::string FormatTitle(const v1::Fault& fault);
std::string FormatCulprit(const v1::Fault& fault);

// "Invalid __global__ write of size 4 bytes, 28 times"
std::string FormatTitle(const v1::SanitizerFinding& finding);

// "at a barrier in " and the group's frame, and "from block (0,0,0), thread (32,0,0)".
std::string FormatPlace(const v1::ThreadGroup& group);
std::string FormatFirstThread(const v1::ThreadGroup& group);

// "0x7f00: 4,000 bytes, allocated at main.cu:7"
std::string FormatAllocation(const v1::Allocation& allocation);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_EXPLANATION_VIEW_H_

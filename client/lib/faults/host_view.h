#ifndef JDBG_CLIENT_LIB_FAULTS_HOST_VIEW_H_
#define JDBG_CLIENT_LIB_FAULTS_HOST_VIEW_H_

// The parts of an explanation that are about the CPU's side of the program.

#include <string>
#include <vector>

#include "client/lib/faults/page.h"

namespace jdbg::faults {

// Each launch that the explanation names, the likeliest cause first.
std::vector<const v1::HostLaunch*> ListLaunches(const v1::Explanation& explanation);

// "refused launch of blur(float*)"
std::string FormatTitle(const v1::RefusedLaunch& refusal);

// With the refused ones.
void AddLaunches(const v1::Explanation& explanation, Page& page);
void AddRefusals(const v1::Explanation& explanation, Page& page);
void AddCpuCrash(const v1::Explanation& explanation, Page& page);
void AddCpuThreads(const v1::Explanation& explanation, Page& page);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_HOST_VIEW_H_

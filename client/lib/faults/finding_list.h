#ifndef JDBG_CLIENT_LIB_FAULTS_FINDING_LIST_H_
#define JDBG_CLIENT_LIB_FAULTS_FINDING_LIST_H_

// The one list of `jdbg check`.

#include <string>
#include <vector>

#include "client/lib/faults/host_frames.h"
#include "recorder/reader.h"

namespace jdbg::faults {

using Findings = google::protobuf::RepeatedPtrField<v1::SanitizerFinding>;

// Gives each finding about an address the allocation that it is in, or next to. `recording` is of
// the run under the sanitizer.
void AddAllocations(const recorder::Reader& recording, HostFrames& frames,
                    std::vector<v1::SanitizerFinding>& findings);

// Adds it to the one at the same line, if there is one.
void MergeByLine(v1::SanitizerFinding finding, const std::string& checker, Findings& findings);

// Puts the explanation's fault among its findings.
void ListFault(v1::Explanation& explanation);
// Whether that has been done.
bool IsFaultListed(const v1::Explanation& explanation);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_FINDING_LIST_H_

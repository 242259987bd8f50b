#ifndef JDBG_CLIENT_LIB_TARGET_LINK_ERRORS_H_
#define JDBG_CLIENT_LIB_TARGET_LINK_ERRORS_H_

#include <string>

#include "base/subprocess.h"
#include "jdbg/v1/agent.pb.h"
#include "jdbg/v1/storage.pb.h"

namespace jdbg {

// How a target is reached, for people: "ssh dev@orin".
std::string DescribeAddress(const v1::Target& target);

// Turns a failed command on a target, and what it or ssh printed, into a cause and a next step.
// Unauthenticated means that a person at a terminal might get in.
absl::Status ExplainLinkFailure(const v1::Target& target, const ExitStatus& exit,
                                const std::string& errors);

// How far ssh got.
enum class LinkStep { kName, kRoute, kPort, kHostKey, kLogin, kAgent };
// The step at which a failure happened, from the error that ExplainLinkFailure made of it.
LinkStep FailedStep(const absl::Status& error);

std::string FullDiskAdvice(const v1::Target& target);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_LINK_ERRORS_H_

#ifndef JDBG_PROTO_LEASE_TEXT_H_
#define JDBG_PROTO_LEASE_TEXT_H_

// Leases in words. The agent's errors and the client's messages share them.

#include <string>

#include "jdbg/v1/leases.pb.h"

namespace jdbg {

// "ci-412 (run tests), for 3 min"
std::string Describe(const v1::Holder& holder);
// "the board is held by ci-412 (run tests), for 3 min; 2 others ahead of you"
std::string Describe(const v1::LeaseEvent::Waiting& waiting);
// "display manager stopped; GPU watchdog off"
std::string Describe(const google::protobuf::RepeatedPtrField<v1::Change>& changes);

}  // namespace jdbg

#endif  // JDBG_PROTO_LEASE_TEXT_H_

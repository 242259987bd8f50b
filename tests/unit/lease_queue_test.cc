#include "agent/board/lease_queue.h"

#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

TEST(LeaseQueue, RefusesAClaimPastItsLimitUntilOneLeaves) {
  agent::LeaseQueue queue(nullptr);
  v1::LeaseRequest request;
  request.set_holder("tester");
  std::vector<std::unique_ptr<agent::Claim>> claims(256);
  for (auto& claim : claims) claim = queue.Request(request).value();
  EXPECT_THAT(Message(queue.Request(request).status()), HasSubstr("is full, with 256 claims"));
  claims.pop_back();
  EXPECT_OK(queue.Request(request).status());
}

}  // namespace
}  // namespace jdbg::test

#include "agent/capture/crash_list.h"

#include "absl/time/clock.h"
#include "agent/capture/record_store.h"
#include "agent/faults/crash_store.h"
#include "base/text.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

using CrashList = Sandbox;

TEST_F(CrashList, GivesThisBootsRecordsByTheClientsClock) {
  const agent::RecordStore store(Write("agent/dumps/.keep", "").parent_path());
  const absl::Time now = absl::Now();
  const absl::Duration behind = absl::Hours(3);
  v1::Evidence record;
  for (const absl::Time time : {absl::UnixEpoch(), now}) {
    record.mutable_run()->set_record(std::to_string(absl::ToUnixSeconds(time)));
    record.mutable_run()->set_time(Timestamp(time));
    record.set_sequence(record.sequence() + 1);
    ASSERT_OK(store.Copy(record));
  }
  v1::ListCrashesRequest request;
  request.set_client_time(absl::ToUnixSeconds(now + behind));
  const v1::ListCrashesResponse list =
      agent::ListCrashes(agent::System(At("")), At("agent"), request);
  ASSERT_EQ(list.records_size(), 2);
  absl::Time latest;
  ASSERT_TRUE(absl::ParseTime(absl::RFC3339_full, list.records(0).run().time(), &latest, nullptr));
  EXPECT_LT(absl::AbsDuration(latest - (now + behind)), absl::Minutes(1));
  EXPECT_EQ(list.records(1).run().time(), "1970-01-01T00:00:00Z");
}

TEST_F(CrashList, LeavesOutNone) {
  v1::Evidence record;
  record.set_sequence(1);
  for (int i = 0; i < 1000; ++i)
    Write("agent/dumps/" + std::to_string(i) + agent::kEvidenceExtension,
          record.SerializeAsString());
  EXPECT_EQ(agent::ListCrashes(agent::System(At("")), At("agent"), {}).records_size(), 1000);
}

}  // namespace
}  // namespace jdbg::test

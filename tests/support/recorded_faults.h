#ifndef JDBG_TESTS_SUPPORT_RECORDED_FAULTS_H_
#define JDBG_TESTS_SUPPORT_RECORDED_FAULTS_H_

#include "jdbg/v1/faults.pb.h"
#include "proto/json.h"
#include "tests/support/workspace.h"

namespace jdbg::test {

// A test of GPU faults that were recorded on real hardware, with nvdisasm and cuda-gdb at hand.
class RecordedFaults : public Workspace {
 protected:
  RecordedFaults() { environment_["PATH"] += ":" + CudaGdb().parent_path().string(); }

  // Unpacks all of an archive in tests/data into the working folder.
  void Unpack(const std::string& archive) const {
    EXPECT_THAT(RunCommand({.arguments = {"tar", "-xf", SourcePath("tests/data") / archive,
                                          "--no-same-owner", "--transform=s,.*/,,"},
                            .folder = folder_}),
                ExitsWith(0));
  }

  v1::Explanation Explain(const std::string& file, Words more = {}) const {
    more.insert(more.begin(), {"explain", "--json", file});
    const Result result = Jdbg(more);
    v1::Explanation explanation;
    EXPECT_TRUE(result.code == 0 && ParseJson(result.out, explanation)) << result;
    return explanation;
  }
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_RECORDED_FAULTS_H_

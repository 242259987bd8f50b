#ifndef JDBG_TESTS_SUPPORT_STAND_IN_DRIVER_H_
#define JDBG_TESTS_SUPPORT_STAND_IN_DRIVER_H_

#include "tests/support/recorded_faults.h"

namespace jdbg::test {

// A test whose programs use tests/driver in place of CUDA's driver.
class StandInDriver : public RecordedFaults {
 protected:
  static Path DriverFolder() { return BuildPath("tests/driver"); }

  // `jdbg run`, in which the launch of this number faults, if it is not zero.
  Result RunFaulting(int launch, Words words) const {
    words.insert(words.begin(),
                 {"run", "--bundle", bundle_, "--env", "FAKE_CUDA_FAULT=" + std::to_string(launch),
                  "--env", "LD_LIBRARY_PATH=" + DriverFolder().string()});
    return Jdbg(words);
  }

  const Path bundle_ = At("bundle.jdbg");
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_STAND_IN_DRIVER_H_

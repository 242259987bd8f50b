# Copy this to .github/workflows/jetson.yml. It needs a self-hosted x86 runner that reaches the
# boards by ssh with a key, and has jdbg, CMake, g++-aarch64-linux-gnu and the boards' nvcc.
name: Jetson
on: [push, pull_request]

# A newer push cancels the job, which gives the boards back.
concurrency:
  group: jetson-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: [self-hosted, linux, x64]
    timeout-minutes: 60
    env:
      # Host names, as in the runner's ~/.ssh/config. All are of one kind.
      JDBG_TARGET: orin1 orin2 orin3
    steps:
      - uses: actions/checkout@v4
      # One that is down does not stop the job.
      - run: for board in $JDBG_TARGET; do jdbg target add "$board" || true; done
      # With exec, the runner's signal to cancel reaches jdbg.
      - run: exec jdbg test --profile lineinfo --wait 1800
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: jdbg-results
          path: jdbg-results

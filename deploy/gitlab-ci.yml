# Copy this into .gitlab-ci.yml. It needs an x86 runner that reaches the boards by ssh with a key,
# and has jdbg, CMake, g++-aarch64-linux-gnu and the boards' nvcc.
jetson:
  stage: test
  tags: [jetson]
  timeout: 1h
  # A newer push cancels the job, which gives the boards back.
  interruptible: true
  variables:
    # Host names, as in the runner's ~/.ssh/config. All are of one kind.
    JDBG_TARGET: orin1 orin2 orin3
  script:
    # One that is down does not stop the job.
    - for board in $JDBG_TARGET; do jdbg target add "$board" || true; done
    - jdbg test --profile lineinfo --wait 1800
  # 125 is a failure of the boards or the build, and never a test's own.
  retry:
    max: 1
    exit_codes: 125
  artifacts:
    when: always
    paths: [jdbg-results]
    reports:
      junit: jdbg-results/junit.xml

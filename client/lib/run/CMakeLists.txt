jdbg_library(run
  SOURCES board_symbols.cc checkers.cc failure_report.cc python.cc runner.cc sanitizer_findings.cc
          setup_script.cc verdict.cc
  USES deploy faults target job test_proto)

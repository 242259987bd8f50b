jdbg_library(ci
  SOURCES alias_path.cc ctest_list.cc ctest_run.cc rack.cc suite.cc suite_folder.cc suite_step.cc
          test_environment.cc test_files.cc test_leftovers.cc test_needs.cc
  USES board build reports)
jdbg_embed(client/lib/ci/link_project.sh)

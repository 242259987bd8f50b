jdbg_library(ci
  SOURCES ctest_list.cc ctest_run.cc mirror_path.cc rack.cc suite.cc suite_folder.cc suite_step.cc
          test_environment.cc test_files.cc test_leftovers.cc test_needs.cc
  USES board build reports)
jdbg_embed(client/ci/link_project.sh)

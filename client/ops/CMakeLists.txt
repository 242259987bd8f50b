jdbg_library(ops
  SOURCES board_files.cc build.cc capture.cc crashes.cc deploy.cc
          explain.cc launch.cc lists.cc plan_attach.cc plan_dump.cc
          plan_session.cc report_writer.cc run.cc test.cc trace.cc up_to_date.cc workspace.cc
  USES board build ci debug deploy probes reports run)

add_subdirectory(doctor)

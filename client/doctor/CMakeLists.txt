jdbg_library(doctor
  SOURCES board_checks.cc doctor.cc host_checks.cc kernel_proof.cc repairs.cc report_file.cc
          self_test.cc
  USES board build debug run)
jdbg_embed(client/doctor/board_files.sh client/doctor/proof.cu client/doctor/self_test.cu)

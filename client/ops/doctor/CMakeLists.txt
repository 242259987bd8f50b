jdbg_library(doctor
  SOURCES board_checks.cc doctor.cc host_checks.cc kernel_proof.cc repairs.cc report_file.cc
          self_test.cc
  USES board build debug run)
jdbg_embed(client/ops/doctor/board_files.sh client/ops/doctor/proof.cu client/ops/doctor/self_test.cu)

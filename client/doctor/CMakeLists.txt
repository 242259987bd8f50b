jdbg_library(doctor
  SOURCES board_checks.cc doctor.cc host_checks.cc kernel_proof.cc repairs.cc
  USES board build debug)
jdbg_embed(client/doctor/proof.cu)

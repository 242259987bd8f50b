jdbg_library(job
  SOURCES job.cc style.cc
  USES base)

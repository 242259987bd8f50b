jdbg_library(sass SOURCES arithmetic.cc flow_graph.cc instruction.cc recompute.cc USES base)

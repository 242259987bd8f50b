jdbg_library(debug_inspect
  SOURCES array_reader.cc decode.cc encoder.cc gpu_views.cc inspector.cc live_gpu.cc queries.cc
          scoped_focus.cc sources.cc
  USES arrays debug_proto faults mi)

jdbg_library(debug_inspect
  SOURCES array_reader.cc decode.cc device_pointers.cc encoder.cc expressions.cc gpu_views.cc
          inspector.cc live_gpu.cc printers.cc queries.cc variables.cc
          scoped_focus.cc sources.cc
  USES arrays debug_proto faults mi)
jdbg_embed(client/debug/inspect/printers.py)

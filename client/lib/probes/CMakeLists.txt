jdbg_library(probes
  SOURCES probe_text.cc samples.cc statements.cc tokens.cc trace_files.cc trace_report.cc
          variant_builder.cc
  USES arrays project target test_proto)
jdbg_embed(client/lib/probes/prelude.cuh)

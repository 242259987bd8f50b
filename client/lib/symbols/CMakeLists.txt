jdbg_library(symbols
  SOURCES cubin.cc disassembler.cc fatbin.cc inlining.cc line_table.cc names.cc source_map.cc
          source_match.cc symbol_store.cc tail_calls.cc
  USES proto)
target_link_libraries(jdbg_symbols PRIVATE lz4)

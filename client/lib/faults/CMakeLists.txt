jdbg_library(faults
  SOURCES bundle.cc control_flow.cc culprit.cc dump_explainer.cc dump_file.cc dump_state.cc
          explanation_view.cc fault_explainer.cc fault_input.cc log_filter.cc sanitizer_log.cc
          sass.cc source_finder.cc symbolizer.cc
  USES symbols job)
target_link_libraries(jdbg_faults PRIVATE archive)

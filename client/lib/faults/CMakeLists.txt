jdbg_library(faults
  SOURCES bundle.cc check_finding.cc crash_groups.cc culprit.cc dump_explainer.cc dump_file.cc dump_state.cc
          explanation_view.cc fault_explainer.cc fault_input.cc host_frames.cc host_view.cc
          kernel_arguments.cc launch_finder.cc log_filter.cc page.cc refusal.cc sanitizer_log.cc
          finding_list.cc gpu_state.cc lane_addresses.cc source_finder.cc symbolizer.cc
  USES sass symbols job recorder_reader)
target_link_libraries(jdbg_faults PRIVATE archive)

jdbg_preloaded_library(recorder allocation_table.cc child_exits.cc crash_signals.cc driver_hooks.cc
                       entry_points.cc host_process.cc kernel_catalog.cc loaded_module.cc notify.cc
                       python_frames.cc recording.cc signal_stacks.cc stack_table.cc stack_walker.cc
                       unwind_rule.cc)

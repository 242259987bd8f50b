jdbg_preloaded_library(recorder allocation_table.cc capture.cc check_context.cc checks.cc child_exits.cc
                       copy_hooks.cc copy_lengths.cc cpu_scan.cc crash_signals.cc driver_hooks.cc
                       entry_points.cc findings.cc gpu_scan.cc guard.cc guarded_block.cc host_process.cc
                       kernel_catalog.cc launch_stop.cc loaded_module.cc memory_hooks.cc nan_catcher.cc
                       notify.cc python_frames.cc real_arguments.cc recording.cc signal_stacks.cc
                       stack_table.cc stack_walker.cc tracer.cc unwind_rule.cc variants.cc)

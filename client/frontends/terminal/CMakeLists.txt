jdbg_library(terminal
  SOURCES input_forwarder.cc messages.cc progress_bar.cc signal_watcher.cc terminal_io.cc tty.cc
  USES run)

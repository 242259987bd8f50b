jdbg_library(terminal
  SOURCES input_forwarder.cc messages.cc progress_bar.cc signal_watcher.cc style.cc tty.cc
  USES proto)

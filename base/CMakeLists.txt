jdbg_library(base
  SOURCES cuda_toolkits.cc desktop.cc environment.cc fd.cc files.cc process_status.cc sha256.cc
          shell.cc signal_queue.cc status.cc subprocess.cc temp_folder.cc text.cc
          unix_socket.cc version.cc
  USES dependencies)
set_source_files_properties(version.cc PROPERTIES
                            COMPILE_DEFINITIONS JDBG_VERSION="${PROJECT_VERSION}")

jdbg_library(base
  SOURCES chunks.cc cuda_toolkits.cc desktop.cc digest.cc elf_image.cc environment.cc fd.cc files.cc
          link_facts.cc log.cc packing.cc process_kill.cc process_status.cc quota.cc secrets.cc
          sha256.cc shell.cc signal_queue.cc status.cc subprocess.cc temp_folder.cc text.cc
          unix_socket.cc unnamed_file.cc version.cc zstd.cc
  USES dependencies)
target_compile_definitions(jdbg_base PRIVATE JDBG_VERSION="${PROJECT_VERSION}")

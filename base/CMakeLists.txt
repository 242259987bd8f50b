jdbg_library(base
  SOURCES cuda_toolkits.cc environment.cc fd.cc files.cc sha256.cc shell.cc status.cc
          subprocess.cc temp_folder.cc text.cc version.cc
  USES dependencies)
set_source_files_properties(version.cc PROPERTIES
                            COMPILE_DEFINITIONS JDBG_VERSION="${PROJECT_VERSION}")

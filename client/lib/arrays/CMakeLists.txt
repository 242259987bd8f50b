pkg_check_modules(PNG REQUIRED libpng)

jdbg_library(arrays SOURCES array.cc array_files.cc lanes.cc outliers.cc USES base)
target_link_libraries(jdbg_arrays PRIVATE ${PNG_STATIC_LIBRARIES})

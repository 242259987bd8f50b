cmake_minimum_required(VERSION 3.10...3.25)
project(pipeline LANGUAGES CXX CUDA)
set(CMAKE_CXX_STANDARD 17)

add_executable(pipeline main.cc)
target_link_libraries(pipeline PRIVATE ${CMAKE_DL_LIBS})
add_library(smooth MODULE smooth.cu)

install(TARGETS pipeline DESTINATION bin)
install(TARGETS smooth DESTINATION lib/plugins)
install(DIRECTORY data DESTINATION .)

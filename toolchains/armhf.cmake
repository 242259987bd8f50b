# Cross-compiles for the 32-bit TK1 with Debian's or Ubuntu's g++-arm-linux-gnueabihf.
# It serves both jdbg's own agent and users' programs.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR armv7l)
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)
  set(CMAKE_CXX_COMPILER arm-linux-gnueabihf-g++)
  set(CMAKE_CUDA_HOST_COMPILER arm-linux-gnueabihf-g++)
endif()
set(CMAKE_LIBRARY_ARCHITECTURE arm-linux-gnueabihf)
if(NOT CMAKE_SYSROOT)
  set(PKG_CONFIG_EXECUTABLE arm-linux-gnueabihf-pkg-config CACHE FILEPATH "")
endif()

# The licences of all that is linked into the programs, as Debian's packages state them.
# tests/check_notices.sh compares this list with what the linker is given.
set(JDBG_LINKED_PACKAGES
    libabsl-dev libarchive-dev libbsd-dev libbz2-dev libc-ares-dev libc6-dev libcli11-dev libdw-dev
    libedit-dev libelf-dev libgcc-12-dev libgrpc++-dev libgrpc-dev liblz4-dev liblzma-dev
    libncurses-dev libpng-dev libprotobuf-dev libre2-dev libssl-dev libstdc++-12-dev
    libtomlplusplus-dev libxxhash-dev libzstd-dev nlohmann-json3-dev zlib1g-dev)

function(jdbg_install_notices package)
  set(folder share/doc/${package}/third-party)
  foreach(name IN LISTS JDBG_LINKED_PACKAGES)
    file(REAL_PATH /usr/share/doc/${name}/copyright notice)
    install(FILES ${notice} DESTINATION ${folder} RENAME ${name}.txt)
  endforeach()
  # The notices refer to these.
  install(DIRECTORY /usr/share/common-licenses DESTINATION ${folder})
endfunction()

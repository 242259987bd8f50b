# shellcheck shell=bash
# Installs what ./dev needs in its private Debian 12. Source it after common.sh. Each function is quick when
# there is nothing to do.

# The agent links these statically, so they are needed for each architecture.
readonly AGENT_LIBRARIES=(
  libgrpc++-dev libgrpc-dev libprotobuf-dev libabsl-dev libssl-dev libre2-dev libc-ares-dev
  zlib1g-dev libzstd-dev libelf-dev libdw-dev liblzma-dev libbz2-dev libxxhash-dev pkgconf
)

install_packages() {
  local package missing=()
  for package; do
    dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null | grep -q ii || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "Installing ${missing[*]}"
  as_root dpkg --add-architecture arm64
  as_root dpkg --add-architecture armhf
  as_root apt-get -qq update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends \
    "${missing[@]}" >/dev/null
}

install_build_tools() {
  install_packages g++ g++-aarch64-linux-gnu g++-arm-linux-gnueabihf cmake ninja-build ccache \
    protobuf-compiler protobuf-compiler-grpc \
    "${AGENT_LIBRARIES[@]/%/:$(dpkg --print-architecture)}" "${AGENT_LIBRARIES[@]/%/:arm64}" \
    "${AGENT_LIBRARIES[@]/%/:armhf}" \
    libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libedit-dev liblz4-dev libarchive-dev libpng-dev \
    libgtest-dev libgmock-dev
}

install_lint_tools() {
  install_packages git clang-format clang-tidy shellcheck flake8 mypy python3-typeshed
  install_node_tools
}

# Debian has no package of micromamba, so it comes from its makers.
find_micromamba() {
  command -v micromamba && return
  local binary=$CACHE/micromamba
  local releases=https://github.com/mamba-org/micromamba-releases/releases
  if [[ ! -x $binary ]]; then
    install_packages curl >&2
    curl -fsSL -o "$binary.partial" "$releases/latest/download/micromamba-linux-64" ||
      die "cannot download micromamba. Put it on PATH, and run this again."
    chmod +x "$binary.partial"
    mv "$binary.partial" "$binary"
  fi
  echo "$binary"
}

# install_conda NAME PACKAGE...: conda-forge's packages, in $CACHE/NAME.
install_conda() {
  local prefix=$CACHE/$1 micromamba
  shift
  [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]] || return 0
  say "Installing $* from conda-forge"
  install_packages ca-certificates
  mkdir -p "$CACHE"
  micromamba=$(find_micromamba)
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=$CACHE/mamba "$micromamba" create --quiet --yes --prefix "$prefix" \
    --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

# The recorded dumps need a cuda-gdb 13, whatever the machine has. Its own nvcc will do.
install_cuda_tools() {
  install_packages xz-utils
  install_conda cuda-gdb cuda-gdb=13.1.115 cuda-nvdisasm cuda-cuobjdump
  if [[ -z ${CUDACXX:-} && ! -x /usr/local/cuda/bin/nvcc ]] && ! command -v nvcc >/dev/null; then
    install_conda nvcc cuda-nvcc-impl=13.1.115
    export CUDACXX=$CACHE/nvcc/bin/nvcc
  fi
}

# Debian's Node.js is too old for the packages of package.json. This one goes first on PATH.
install_node_tools() {
  install_conda node nodejs=22
  export PATH=$CACHE/node/bin:$PATH
  local stamp=$ROOT/node_modules/.installed
  cmp -s "$ROOT/package-lock.json" "$stamp" && return
  say "Installing the packages of package.json"
  # It trusts what the system does, and not a list of its own.
  (cd "$ROOT" && npm ci --loglevel=error --cafile=/etc/ssl/certs/ca-certificates.crt)
  cp "$ROOT/package-lock.json" "$stamp"
}

# For the test of the extension in real VS Code.
install_vscode() {
  install_packages chromium fonts-dejavu-core
  install_conda code-server code-server=4.114.0
}

# unpack_packages CPU "SUITE COMPONENT" FOLDER PACKAGE...: from another release of Debian. They are
# fetched with a private apt state, and not installed.
unpack_packages() {
  local cpu=$1 source=$2 folder=$3 work mirror package
  shift 3
  work=$(mktemp -d)
  as_root apt-get -qq update
  # shellcheck disable=SC2016  # apt expands this.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Origin: Debian')
  mkdir -p "$work"/{lists/partial,none}
  : >"$work/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror%%$'\n'*} $source" \
    >"$work/sources.list"
  local apt=(
    apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/none"
    -o "Dir::State=$work" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work"
    -o "APT::Architecture=$cpu" -o "APT::Architectures=$cpu" -o "APT::Sandbox::User=$(id -un)"
  )
  (cd "$work" && "${apt[@]}" update && "${apt[@]}" download "$@")
  mkdir -p "$folder"
  for package in "$work"/*.deb; do dpkg -x "$package" "$folder"; done
  rm -r "$work"
}

# An ARM CUDA runtime to link examples against for the virtual board. Debian 13's is the oldest that
# nvcc 13's code links with.
install_arm_cuda_runtime() {
  local folder=$CACHE/arm-cudart
  [[ ! -d $folder ]] || return 0
  say "Fetching a CUDA runtime for aarch64"
  rm -rf "$folder.partial"
  unpack_packages arm64 'trixie non-free' "$folder.partial" libcudart12
  cp -L "$folder.partial/usr/lib/aarch64-linux-gnu/libcudart.so.12" "$folder.partial"
  rm -r "${folder:?}.partial/usr"
  # nvcc and CMake ask for the static runtime, which is 900 MB away. These stand in for it.
  echo "INPUT(\"$folder/libcudart.so.12\")" >"$folder.partial/libcudart_static.a"
  ar rc "$folder.partial/libcudadevrt.a"
  mv "$folder.partial" "$folder"
}

# A cuda-gdbserver for the virtual board, and a cuda-gdb of its version that knows its CPU. Debian
# 13's needs that release's libraries, so they come along.
install_arm_debug_server() {
  local folder=$CACHE/arm-server lib
  install_conda cuda-gdb-12 cuda-gdb=12.4.127
  [[ ! -d $folder ]] || return 0
  say "Fetching a cuda-gdbserver for aarch64"
  rm -rf "$folder.partial"
  unpack_packages arm64 'trixie main non-free' "$folder.partial" nvidia-cuda-gdb libc6 libstdc++6 libgcc-s1
  lib=$folder.partial/usr/lib/aarch64-linux-gnu
  cp -L "$folder.partial/usr/bin/cuda-gdbserver" \
    "$lib"/{ld-linux-aarch64.so.1,lib{c,m,stdc++}.so.6,lib{gcc_s,thread_db}.so.1} "$folder.partial"
  rm -r "${folder:?}.partial"/*/
  mv "$folder.partial" "$folder"
}

# An ARM root with glibc 2.31 and the headers of its g++, as JetPack 5 has: Debian 11's.
install_old_root() {
  local folder=$CACHE/old-root
  [[ ! -d $folder ]] || return 0
  say "Fetching an aarch64 system with glibc 2.31"
  rm -rf "$folder.partial"
  unpack_packages arm64 'bullseye main' "$folder.partial" busybox-static libc6 libc6-dev \
    linux-libc-dev libgcc-s1 libgcc-10-dev libstdc++6 libstdc++-10-dev zlib1g zlib1g-dev
  mv "$folder.partial" "$folder"
}

# The nearest to the tools of JetPack 5 and 6.0 that can be installed.
install_old_jetpack_tools() {
  install_conda jetpack-6 cuda-gdb=12.2.140 cuda-nvcc-impl=12.2.140 cuda-cuobjdump=12.2.140 \
    cuda-nvdisasm=12.2.140 cmake=3.22.3
  install_conda cmake-3.16 cmake=3.16.3
  local folder=$CACHE/cuda-gdb-11
  [[ ! -d $folder ]] || return 0
  say "Fetching cuda-gdb 11.2"
  unpack_packages amd64 'bullseye non-free' "$folder.partial" nvidia-cuda-gdb
  mv "$folder.partial" "$folder"
}

# nvcc 11.2 in NVIDIA's layout, with the g++ that it takes. Its headers come in a package of 560 MB.
install_old_nvcc() {
  local folder=$CACHE/nvcc-11 usr=$CACHE/nvcc-11.partial/usr
  [[ ! -d $folder ]] || return 0
  say "Fetching nvcc 11.2"
  rm -rf "$folder.partial"
  unpack_packages amd64 'bullseye main non-free' "$folder.partial/gcc" {g++,gcc,cpp}-10 lib{gcc,stdc++}-10-dev
  unpack_packages amd64 'bullseye non-free' "$folder.partial" nvidia-cuda-toolkit nvidia-cuda-dev
  (
    cd "$folder.partial" || exit
    mkdir -p bin lib64 nvvm/bin
    mv "$usr"/lib/nvidia-cuda-toolkit/bin/{nvcc,crt} "$usr"/bin/{cudafe++,fatbinary,nvlink,ptxas} bin
    mv "$usr/lib/nvidia-cuda-toolkit/bin/cicc" nvvm/bin
    mv "$usr/lib/nvidia-cuda-toolkit/libdevice" nvvm
    mv "$usr/include" .
    mv "$usr"/lib/x86_64-linux-gnu/libcuda{rt_static,devrt}.a lib64
    ln -s ../gcc/usr/bin/{g++,gcc}-10 bin
    ln -sf /usr/lib/x86_64-linux-gnu/libstdc++.so.6 gcc/usr/lib/gcc/x86_64-linux-gnu/10/libstdc++.so
    cat >bin/nvcc.profile <<'END'
TOP = $(_HERE_)/..
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(TOP)/nvvm/bin:$(_HERE_):
INCLUDES += "-I$(TOP)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib64"
END
  )
  rm -r "$usr"
  mv "$folder.partial" "$folder"
}

# Those of JetPack 4 to 7. The recorder reads their frames by each one's layout.
install_old_pythons() {
  local version
  for version in 3.6 3.8 3.10 3.12; do install_conda "python-$version" "python=$version"; done
}

# Has the kernel hand ARM programs to QEMU, until the next boot.
register_emulators() {
  local binfmt=/proc/sys/fs/binfmt_misc name
  [[ -e $binfmt/register ]] || as_root mount -t binfmt_misc binfmt_misc $binfmt
  for name in qemu-aarch64 qemu-arm; do
    [[ -e $binfmt/$name ]] || as_root dd status=none if="/usr/lib/binfmt.d/$name.conf" of=$binfmt/register
  done
}

install_test_tools() {
  install_build_tools
  install_packages gdb git python3 python3-venv libncurses6 sqlite3 zstd openssh-client procps socat make cgdb tmux libxml2-utils groff-base libgtest-dev:arm64 \
    colcon python3-colcon-cmake python3-colcon-recursive-crawl \
    libeigen3-dev libopencv-core-dev mmdebstrap e2fsprogs systemd qemu-system-arm qemu-utils qemu-user-static
  register_emulators
  install_cuda_tools
  # Old JetPacks have a gdb of this age.
  install_conda old-gdb gdb=8.3.1
  # The recorder must load on it.
  install_conda old-glibc sysroot_linux-64=2.17
  install_conda grpcurl grpcurl
  install_node_tools
  install_arm_cuda_runtime
  install_arm_debug_server
  install_old_root
  install_old_jetpack_tools
}

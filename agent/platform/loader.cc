#include "agent/platform/loader.h"

namespace jdbg::agent {

Loader::Loader(const System& system, std::vector<std::string> first_folders)
    : system_(system),
      first_folders_(std::move(first_folders)),
      cache_(system.Read("/etc/ld.so.cache").value_or("") + '\0') {
  for (const char* top : {"/usr/lib", "/lib"}) {
    for (const Path& folder : system.List(top, ".*-linux-gnu.*")) own_folders_.push_back(folder);
  }
  own_folders_.insert(own_folders_.end(), {"/usr/lib", "/lib", "/usr/lib64", "/lib64"});
}

std::vector<Path> Loader::Find(const std::string& name) const {
  std::vector<std::string> folders = first_folders_;
  // The cache ends with the libraries' whole paths, each closed by a zero.
  const std::string ending = "/" + name + '\0';
  for (size_t at = cache_.find(ending); at != std::string::npos; at = cache_.find(ending, at + 1)) {
    const size_t start = cache_.rfind('\0', at) + 1;
    folders.push_back(cache_.substr(start, at - start));
  }
  folders.insert(folders.end(), own_folders_.begin(), own_folders_.end());
  std::vector<Path> found;
  for (const std::string& folder : folders) {
    if (system_.Exists(Path(folder) / name)) found.push_back(Path(folder) / name);
  }
  return found;
}

}  // namespace jdbg::agent

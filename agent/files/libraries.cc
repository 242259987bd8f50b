#include "agent/files/libraries.h"

#include <map>
#include <set>

#include "agent/platform/loader.h"
#include "base/link_facts.h"
#include "proto/fields.h"

namespace jdbg::agent {
namespace {

// By file name.
std::multimap<std::string, Path> ListKeptFiles(DeployStore& store,
                                               const v1::FindLibrariesRequest& request) {
  std::multimap<std::string, Path> files;
  const Deploy* const deploy = store.Find(request.checkout(), request.deploy());
  if (deploy == nullptr) return files;
  const Build current = deploy->folder().ReadMarkedBuild(DeployFolder::kCurrent).value_or(Build());
  const std::set<absl::string_view> replaced(request.replaced_origins().begin(),
                                             request.replaced_origins().end());
  for (const BuildItem& item : current.items()) {
    if (replaced.contains(item.entry().origin())) continue;
    files.emplace(Path(item.entry().path()).filename(), deploy->folder().Locate(item));
  }
  return files;
}

}  // namespace

v1::FindLibrariesResponse FindLibraries(DeployStore& store,
                                        const v1::FindLibrariesRequest& request) {
  const System system("/");
  std::vector<std::string> folders = ToVector(request.folders());
  // ROS's programs are started after its setup script, which adds these.
  for (const Path& release : system.List("/opt/ros", ".*")) {
    folders.push_back(release / "lib");
    for (const Path& more : system.List(release / "lib", ".*-linux-gnu.*")) folders.push_back(more);
  }
  const Loader loader(system, folders);
  const std::multimap<std::string, Path> kept = ListKeptFiles(store, request);

  v1::FindLibrariesResponse response;
  for (const std::string& name : request.names()) {
    std::vector<Path> candidates = loader.Find(name);
    for (auto [it, end] = kept.equal_range(name); it != end; ++it) candidates.push_back(it->second);
    for (const Path& path : candidates) {
      const absl::StatusOr<ElfImage> image = ElfImage::Open(path);
      if (!image.ok() || (request.machine() != 0 && image->header().e_machine != request.machine()))
        continue;
      v1::FindLibrariesResponse::Library& library = *response.add_libraries();
      library.set_name(name);
      library.set_path(path);
      *library.mutable_versions() = ToField(LinkFacts::Of(*image).defined_versions);
      if (name == "libc.so.6") library.set_release(GlibcRelease(*image));
      break;
    }
  }
  return response;
}

v1::IdentifyResponse IdentifyFiles(const v1::IdentifyRequest& request) {
  v1::IdentifyResponse response;
  for (const std::string& path : request.paths()) {
    v1::IdentifyResponse::File& file = *response.add_files();
    std::error_code missing;
    const Path real = std::filesystem::canonical(path, missing);
    const struct stat facts = Lstat(real);
    file.set_is_folder(S_ISDIR(facts.st_mode));
    if (!S_ISREG(facts.st_mode)) continue;
    file.set_real_path(real);
    file.set_size(facts.st_size);
    file.set_modified_nanoseconds(ModifiedNanoseconds(facts));
    if (const absl::StatusOr<ElfImage> image = ElfImage::Open(real); image.ok()) {
      file.set_build_id(image->BuildId());
      file.set_has_debug_information(image->HasDebugInformation());
    }
  }
  return response;
}

}  // namespace jdbg::agent

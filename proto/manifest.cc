#include "proto/manifest.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/chunks.h"

namespace jdbg {

void AddToDigest(const v1::FileEntry& entry, Digest& digest) {
  constexpr absl::string_view kEnd("\0", 1);
  digest.Add(absl::StrCat(entry.path(), kEnd, entry.origin(), kEnd, entry.link_target(), kEnd,
                          entry.kind(), " ", entry.mode(), kEnd, entry.digest()));
}

bool IsUnchanged(const Path& place, const v1::FileEntry& entry, int64_t modified_nanoseconds) {
  if (entry.kind() == v1::FileEntry::KIND_SYMLINK) {
    std::error_code no_link;
    return std::filesystem::read_symlink(place, no_link).string() == entry.link_target();
  }
  const struct stat facts = Lstat(place);
  if (entry.kind() == v1::FileEntry::KIND_FOLDER) return S_ISDIR(facts.st_mode);
  return S_ISREG(facts.st_mode) && static_cast<uint64_t>(facts.st_size) == entry.size() &&
         ModifiedNanoseconds(facts) == modified_nanoseconds;
}

bool HasLibraryName(const std::string& path) {
  static const LazyRE2 kLibrary = {R"(\.so(\.\d+)*$)", RE2::Latin1};
  return absl::StrContains(path, ".so") && RE2::PartialMatch(path, *kLibrary);
}

bool IsLibrary(const v1::FileEntry& entry) {
  return entry.kind() == v1::FileEntry::KIND_FILE && HasLibraryName(entry.path());
}

bool IsProgram(const v1::FileEntry& entry) {
  return (entry.mode() & S_IXUSR) != 0 && !IsLibrary(entry);
}

void RedirectSearchPaths(const Path& from, const Path& to, const Path& working_folder,
                         Environment& environment) {
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "GST_PLUGIN_PATH"}) {
    if (!environment.contains(name)) continue;
    std::vector<std::string> folders = absl::StrSplit(environment[name], ':');
    for (std::string& folder : folders) {
      if (folder.empty() || folder.starts_with('$')) continue;
      const Path inside = (working_folder / folder).lexically_normal().lexically_relative(from);
      if (!inside.empty() && *inside.begin() != "..") folder = inside == "." ? to : to / inside;
    }
    environment[name] = absl::StrJoin(folders, ":");
  }
}

absl::StatusOr<v1::Signature> Sign(int fd, uint64_t size) {
  v1::Signature signature;
  RETURN_IF_ERROR(ForEachChunk(fd, 0, size, ChunkSizeFor(size), [&](const Chunk& chunk) {
    signature.add_sizes(chunk.bytes.size());
    signature.add_hashes(chunk.hash);
    return true;
  }));
  return signature;
}

}  // namespace jdbg

#ifndef JDBG_PROTO_MANIFEST_H_
#define JDBG_PROTO_MANIFEST_H_

// What both ends of a deploy must compute alike.

#include <string>

#include "base/digest.h"
#include "base/environment.h"
#include "base/files.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg {

// For each entry of a manifest in turn, this gives the digest of `DeployRequest.Check`.
void AddToDigest(const v1::FileEntry& entry, Digest& digest);

// Whether `place` still has that entry. A file is judged by its size and time.
bool IsUnchanged(const Path& place, const v1::FileEntry& entry, int64_t modified_nanoseconds);

// These go by name and permissions alone. A script is a program.
bool HasLibraryName(const std::string& path);
bool IsLibrary(const v1::FileEntry& entry);
bool IsProgram(const v1::FileEntry& entry);
inline bool MayBeCode(const v1::FileEntry& entry) { return IsProgram(entry) || IsLibrary(entry); }

// For a program that runs from a copy of its build: makes the search paths for code that lead into
// the folder `from` lead into `to`. A relative one begins at `working_folder`.
void RedirectSearchPaths(const Path& from, const Path& to, const Path& working_folder,
                         Environment& environment);

absl::StatusOr<v1::Signature> Sign(int fd, uint64_t size);

}  // namespace jdbg

#endif  // JDBG_PROTO_MANIFEST_H_

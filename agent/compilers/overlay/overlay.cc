// Preloaded into the compilers that make a variant. It gives them other text for a file, wherever
// the build has that and however it is included. $JDBG_OVERLAY is a folder:
//
//   N/NAME   what the Nth file must hold to be replaced
//   N.text   what it is replaced with, after lines that define its two names as the compiler has
//   them changed  gets the path of a file that is newer than the build
//
// The file `started` there has the time of the build.

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/probe_names.h"

namespace {

using Buffer = char[PATH_MAX];

int Open(const char* path, int flags, mode_t mode = 0600) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags | O_LARGEFILE, mode));
}

bool IsProgram(const char* name) { return strcmp(program_invocation_short_name, name) == 0; }

bool HaveSameText(int one, int other) {
  for (off_t at = 0;; at += sizeof(Buffer)) {
    Buffer first;
    Buffer second;
    const ssize_t size = pread(one, first, sizeof first, at);
    if (size != pread(other, second, sizeof second, at) || size < 0) return false;
    if (size == 0) return true;
    if (memcmp(first, second, size) != 0) return false;
  }
}

// Once, so that `#pragma once` knows it again under another path.
int OpenReplacement(const char* folder, int position, const char* path) {
  Buffer whole;
  Buffer part;
  snprintf(whole, sizeof whole, "%s/%d.whole", folder, position);
  if (access(whole, F_OK) == 0) return Open(whole, O_RDONLY);
  snprintf(part, sizeof part, "%s/%d.text", folder, position);
  const int text = Open(part, O_RDONLY);
  snprintf(part, sizeof part, "%s/%d.%ld", folder, position, syscall(SYS_getpid));
  const int made = Open(part, O_WRONLY | O_CREAT);
  dprintf(made, "#define %s%d \"%s\"\n#define %s%d \"%s%s\"\n#line 1\n", jdbg::kRealNameMacro,
          position, path, jdbg::kSecondNameMacro, position, path, jdbg::kProbedLineSuffix);
  Buffer bytes;
  for (ssize_t size = 0; (size = read(text, bytes, sizeof bytes)) > 0;) {
    if (write(made, bytes, size) != size) return -1;
  }
  close(text);
  close(made);
  return link(part, whole) == 0 || errno == EEXIST ? Open(whole, O_RDONLY) : -1;
}

// Before glibc 2.33 there is no fstat to link to.
bool FindChangeTime(int file, long double& time) {
  struct stat64 facts {};
#ifdef SYS_fstat64
  if (syscall(SYS_fstat64, file, &facts) != 0) return false;
#else
  if (syscall(SYS_fstat, file, &facts) != 0) return false;
#endif
  const auto seconds = [](timespec when) { return when.tv_sec + when.tv_nsec / 1e9L; };
  // A file from a machine whose clock is ahead has not changed for that.
  time = seconds(facts.st_mtim) < seconds(facts.st_ctim) ? seconds(facts.st_mtim)
                                                         : seconds(facts.st_ctim);
  return S_ISREG(facts.st_mode);
}

// The variant must be of the same source as the CPU's code that will launch it.
void NoteIfChanged(const char* folder, int file, const char* path) {
  Buffer name;
  snprintf(name, sizeof name, "%s/started", folder);
  const int started = Open(name, O_RDONLY);
  long double built = 0;
  long double changed = 0;
  if (strncmp(path, folder, strlen(folder)) != 0 && FindChangeTime(started, built) &&
      FindChangeTime(file, changed) && changed > built) {
    snprintf(name, sizeof name, "%s/changed", folder);
    const int note = Open(name, O_WRONLY | O_CREAT | O_TRUNC);
    dprintf(note, "%s", path);
    close(note);
  }
  close(started);
}

int OpenOrReplace(const char* path, int flags, mode_t mode) {
  const int file = Open(path, flags, mode);
  const char* const folder = getenv("JDBG_OVERLAY");
  const bool preprocesses =
      IsProgram("cc1plus") || strstr(program_invocation_short_name, "clang") != nullptr;
  if (file < 0 || folder == nullptr || (flags & O_ACCMODE) != O_RDONLY || !preprocesses)
    return file;
  NoteIfChanged(folder, file, path);
  const char* const slash = strrchr(path, '/');
  Buffer name;
  for (int position = 0;
       snprintf(name, sizeof name, "%s/%d", folder, position) > 0 && access(name, F_OK) == 0;
       ++position) {
    snprintf(name, sizeof name, "%s/%d/%s", folder, position, slash == nullptr ? path : slash + 1);
    const int original = Open(name, O_RDONLY);
    const bool is_same = original >= 0 && HaveSameText(file, original);
    close(original);
    if (!is_same) continue;
    close(file);
    return OpenReplacement(folder, position, path);
  }
  return file;
}

}  // namespace

// With _FILE_OFFSET_BITS, the header renames the first to the second.
extern "C" [[gnu::visibility("default")]] int OpenFile(const char* path, int flags,
                                                       mode_t mode) asm("open");
extern "C" [[gnu::visibility("default")]] int OpenLargeFile(const char* path, int flags,
                                                            mode_t mode) asm("open64");
int OpenFile(const char* path, int flags, mode_t mode) { return OpenOrReplace(path, flags, mode); }
int OpenLargeFile(const char* path, int flags, mode_t mode) {
  return OpenOrReplace(path, flags, mode);
}

// A source that defines nothing public has this number in its kernels' names, by which the CPU's
// code finds them.
extern "C" [[gnu::visibility("default")]] pid_t getpid() noexcept {
  const char* const first = getenv("JDBG_OVERLAY_PID");
  const bool names_kernels = first != nullptr && (IsProgram("cudafe++") || IsProgram("cicc"));
  return static_cast<pid_t>(names_kernels ? strtol(first, nullptr, 10) : syscall(SYS_getpid));
}

// Their names have a hash of the source's real path too. In the copy of a Makefile's project, a
// source was a file during the build, and is a link now.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] char* realpath(const char* path,
                                                         char* resolved) noexcept {
  Buffer text;
  const char* const slash = strrchr(path, '/');
  snprintf(text, sizeof text, "%.*s.", slash == nullptr ? 0 : static_cast<int>(slash + 1 - path),
           path);
  char* const folder = canonicalize_file_name(text);
  char* whole = nullptr;
  const bool is_copied = folder != nullptr && strstr(folder, "/.jdbg/build/") != nullptr &&
                         strstr(folder, "/copy") != nullptr && readlink(path, text, 1) == 1 &&
                         text[0] == '/';
  if (!is_copied || asprintf(&whole, "%s/%s", folder, slash == nullptr ? path : slash + 1) < 0)
    whole = canonicalize_file_name(path);
  free(folder);
  if (whole == nullptr || resolved == nullptr) return whole;
  snprintf(resolved, PATH_MAX, "%s", whole);
  free(whole);
  return resolved;
}

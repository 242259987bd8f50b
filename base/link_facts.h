#ifndef JDBG_BASE_LINK_FACTS_H_
#define JDBG_BASE_LINK_FACTS_H_

#include <map>
#include <string>
#include <vector>

#include "base/elf_image.h"

namespace jdbg {

// What the dynamic loader reads in a program or library.
struct LinkFacts {
  static LinkFacts Of(const ElfImage& image);

  std::string interpreter;
  // The name by which programs ask for this library.
  std::string soname;
  std::vector<std::string> libraries;
  // As written, $ORIGIN included.
  std::vector<std::string> run_path;
  // "GLIBC_2.34" and the like, by library. Weak ones are left out.
  std::map<std::string, std::vector<std::string>> needed_versions;
  std::vector<std::string> defined_versions;
};

// "2.31" for glibc's libc.so.6, else empty. Its newest symbol version may be an earlier one.
std::string GlibcRelease(const ElfImage& image);

}  // namespace jdbg

#endif  // JDBG_BASE_LINK_FACTS_H_

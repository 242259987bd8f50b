#ifndef JDBG_BASE_ELF_IMAGE_H_
#define JDBG_BASE_ELF_IMAGE_H_

#include <gelf.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace jdbg {

// An ELF file of either width, through libelf. Views of it last as long as it does.
class ElfImage {
 public:
  struct Section {
    absl::string_view name;
    GElf_Shdr header;
    // Empty for one that is not in the file.
    absl::string_view bytes;
  };
  struct Symbol {
    absl::string_view name;
    GElf_Sym entry;
  };

  // InvalidArgument for a file that is no ELF.
  static absl::StatusOr<ElfImage> Open(const Path& path);
  // `bytes` must outlive the image.
  static absl::StatusOr<ElfImage> InMemory(std::string& bytes);

  Elf* handle() const { return elf_.get(); }
  const GElf_Ehdr& header() const { return header_; }
  // By index.
  const std::vector<Section>& sections() const { return sections_; }
  // Empty when there is no such section.
  absl::string_view BytesOf(absl::string_view section_name) const;
  // By index, from the first table of this type.
  std::vector<Symbol> Symbols(uint32_t table_type = SHT_SYMTAB) const;
  bool HasDebugInformation() const {
    return !BytesOf(".debug_info").empty() || !BytesOf(".zdebug_info").empty();
  }
  // In hex. Empty when there is none.
  std::string BuildId() const;

 private:
  ElfImage(Fd file, Elf* elf);
  static absl::StatusOr<ElfImage> Adopt(Fd file, Elf* elf);

  Fd file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  GElf_Ehdr header_{};
  std::vector<Section> sections_;
};

}  // namespace jdbg

#endif  // JDBG_BASE_ELF_IMAGE_H_

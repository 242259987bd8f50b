#include "base/elf_image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>

#include "absl/strings/escaping.h"
#include "base/bytes.h"

namespace jdbg {

ElfImage::ElfImage(Fd file, Elf* elf) : file_(std::move(file)), elf_(elf, elf_end) {}

absl::StatusOr<ElfImage> ElfImage::Open(const Path& path) {
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_RDONLY));
  elf_version(EV_CURRENT);
  Elf* const elf = elf_begin(file.get(), ELF_C_READ_MMAP, nullptr);
  return Adopt(std::move(file), elf);
}

absl::StatusOr<ElfImage> ElfImage::InMemory(std::string& bytes) {
  elf_version(EV_CURRENT);
  return Adopt(Fd(), elf_memory(bytes.data(), bytes.size()));
}

absl::StatusOr<ElfImage> ElfImage::Adopt(Fd file, Elf* elf) {
  ElfImage image(std::move(file), elf);
  size_t count = 0;
  size_t names = 0;
  if (elf_kind(elf) != ELF_K_ELF || gelf_getehdr(elf, &image.header_) == nullptr ||
      elf_getshdrnum(elf, &count) != 0 || elf_getshdrstrndx(elf, &names) != 0) {
    return absl::InvalidArgumentError("not an ELF file");
  }
  size_t size = 0;
  const char* const start = elf_rawfile(elf, &size);
  const absl::string_view whole(start, size);
  image.sections_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    Section& section = image.sections_[i];
    if (gelf_getshdr(elf_getscn(elf, i), &section.header) == nullptr) continue;
    if (section.header.sh_type == SHT_NOBITS) continue;
    section.bytes = Slice(whole, section.header.sh_offset, section.header.sh_size);
  }
  for (Section& section : image.sections_) {
    if (names < count)
      section.name = StringAt(image.sections_[names].bytes, section.header.sh_name);
  }
  return image;
}

absl::string_view ElfImage::BytesOf(absl::string_view section_name) const {
  const auto section = std::ranges::find(sections_, section_name, &Section::name);
  return section == sections_.end() ? absl::string_view() : section->bytes;
}

std::vector<ElfImage::Symbol> ElfImage::Symbols(uint32_t table_type) const {
  const auto table = std::ranges::find_if(sections_, [&](const Section& section) {
    return section.header.sh_type == table_type && section.header.sh_link < sections_.size();
  });
  std::vector<Symbol> symbols;
  if (table == sections_.end()) return symbols;
  Elf_Data* const data = elf_getdata(elf_getscn(handle(), table - sections_.begin()), nullptr);
  for (GElf_Sym entry; gelf_getsym(data, static_cast<int>(symbols.size()), &entry) != nullptr;) {
    symbols.push_back({StringAt(sections_[table->header.sh_link].bytes, entry.st_name), entry});
  }
  return symbols;
}

std::string ElfImage::BuildId() const {
  const void* bytes = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(handle(), &bytes);
  if (size <= 0) return "";
  return absl::BytesToHexString({static_cast<const char*>(bytes), static_cast<size_t>(size)});
}

}  // namespace jdbg

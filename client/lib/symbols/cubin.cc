#include "client/lib/symbols/cubin.h"

#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/text.h"
#include "client/lib/symbols/inlining.h"
#include "client/lib/symbols/names.h"

namespace jdbg {
namespace {

// The relocations that debug sections use for an address.
constexpr uint32_t kAbsolute32 = 1;
constexpr uint32_t kAbsolute64 = 2;

template <typename Number>
void Patch(absl::string_view section, uint64_t offset, uint64_t value, bool adds_to_old) {
  const absl::string_view place = Slice(section, offset, sizeof(Number));
  const auto patched = static_cast<Number>(value + (adds_to_old ? Load<Number>(place) : 0));
  // The bytes are the cubin's own copy.
  std::copy_n(reinterpret_cast<const char*>(&patched), place.size(),
              const_cast<char*>(place.data()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Cubin>> Cubin::Parse(std::string bytes, Origin origin) {
  std::unique_ptr<Cubin> cubin(new Cubin(std::move(bytes)));
  ASSIGN_OR_RETURN(cubin->elf_, ElfImage::InMemory(cubin->bytes_));
  if (cubin->elf_->header().e_machine != EM_CUDA) return absl::InvalidArgumentError("not a cubin");
  const std::vector<ElfImage::Section>& sections = cubin->elf_->sections();
  for (const ElfImage::Section& section : sections) {
    const bool needs_place =
        origin == Origin::kFile && (section.header.sh_flags & SHF_EXECINSTR) != 0;
    cubin->shifts_.push_back(needs_place ? section.header.sh_offset : 0);
  }
  const std::vector<ElfImage::Symbol> symbols = cubin->elf_->Symbols();
  if (origin == Origin::kFile) cubin->RelocateDebugSections(symbols);

  constexpr int kEntryFlag = 0x10;
  for (const auto& [name, entry] : symbols) {
    if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx >= sections.size()) continue;
    const ElfImage::Section& section = sections[entry.st_shndx];
    const Function function{
        .symbol = std::string(name),
        .address = cubin->AddressOf(entry),
        .code = Slice(section.bytes, entry.st_value - section.header.sh_addr, entry.st_size),
        .section_address = section.header.sh_addr + cubin->shifts_[entry.st_shndx],
        .alignment = section.header.sh_addralign,
        .is_kernel = (entry.st_other & kEntryFlag) != 0};
    // The driver loads a function when it is first used, and until then leaves it at zero.
    if (function.section_address != 0 && !function.code.empty())
      cubin->functions_.push_back(function);
  }
  return cubin;
}

uint64_t Cubin::AddressOf(const GElf_Sym& symbol) const {
  return symbol.st_value + (symbol.st_shndx < shifts_.size() ? shifts_[symbol.st_shndx] : 0);
}

void Cubin::RelocateDebugSections(const std::vector<ElfImage::Symbol>& symbols) {
  const std::vector<ElfImage::Section>& sections = elf_->sections();
  for (const ElfImage::Section& table : sections) {
    const bool has_addends = table.header.sh_type == SHT_RELA;
    if ((!has_addends && table.header.sh_type != SHT_REL) ||
        table.header.sh_info >= sections.size())
      continue;
    const ElfImage::Section& target = sections[table.header.sh_info];
    if (!absl::StartsWith(target.name, ".debug_")) continue;
    const size_t size = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    for (size_t at = 0; at < table.bytes.size(); at += size) {
      const auto entry = Load<Elf64_Rela>(Slice(table.bytes, at, size));
      if (ELF64_R_SYM(entry.r_info) >= symbols.size()) continue;
      const uint64_t value = AddressOf(symbols[ELF64_R_SYM(entry.r_info)].entry) + entry.r_addend;
      const uint32_t type = ELF64_R_TYPE(entry.r_info);
      if (type == kAbsolute32) Patch<uint32_t>(target.bytes, entry.r_offset, value, !has_addends);
      if (type == kAbsolute64) Patch<uint64_t>(target.bytes, entry.r_offset, value, !has_addends);
    }
  }
}

uint32_t Cubin::sm() const {
  // CUDA 13 moved it up a byte.
  const GElf_Ehdr& header = elf_->header();
  return (header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0)) & 0xff;
}

const Cubin::Function* Cubin::FunctionAt(uint64_t address) const {
  const Function* found = nullptr;
  for (const Function& function : functions_) {
    const bool holds_it = address - function.address < function.code.size();
    if (holds_it && (found == nullptr || function.code.size() < found->code.size()))
      found = &function;
  }
  return found;
}

const LineTable& Cubin::lines() {
  if (lines_) return *lines_;
  // With -G, inlined calls are in .debug_info instead.
  if (!elf_->BytesOf(".debug_info").empty()) {
    dwarf_.reset(dwarf_begin_elf(elf_->handle(), DWARF_C_READ, nullptr));
  }
  return lines_.emplace(elf_->BytesOf(".debug_line"), elf_->BytesOf(".debug_str"));
}

std::vector<v1::Frame> Cubin::FramesAt(uint64_t address) {
  const Function* const function = FunctionAt(address);
  if (function == nullptr) return {};
  v1::Frame outermost;
  outermost.set_function(Demangle(function->symbol));
  outermost.set_offset(Hex(address - function->address));
  std::vector<v1::Frame> frames;
  for (const LineTable::Place& place : lines().Find(address)) {
    v1::Frame& frame = frames.emplace_back(outermost);
    *frame.mutable_location() = MakeLocation(place.file->path, place.line);
    frame.set_inlined(!place.inlined.empty());
    if (frame.inlined()) frame.set_function(Demangle(place.inlined));
  }
  if (frames.empty()) return {outermost};
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       frames.size() == 1 &&
       dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    frames = ExpandInlinedCalls(die, address, frames.front());
  }
  return frames;
}

const absl::StatusOr<Listing>& Cubin::ListingOf(const Function& function) {
  const auto [listing, is_new] = listings_.try_emplace(&function);
  if (is_new) listing->second = Disassemble(function.code, sm());
  return listing->second;
}

absl::StatusOr<std::string> Cubin::InstructionAt(uint64_t address) {
  const Function* const function = FunctionAt(address);
  if (function == nullptr) return "";
  const absl::StatusOr<Listing>& listing = ListingOf(*function);
  RETURN_IF_ERROR(listing.status());
  const auto instruction = listing->find(address - function->address);
  return instruction == listing->end() ? "" : instruction->second;
}

const LineTable::File* Cubin::FindSourceFile(const std::string& path) {
  const std::vector<LineTable::File>& files = lines().files();
  const auto file = std::ranges::find(files, path, &LineTable::File::path);
  return file == files.end() ? nullptr : &*file;
}

}  // namespace jdbg

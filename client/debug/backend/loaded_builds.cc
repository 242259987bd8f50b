#include "client/debug/backend/loaded_builds.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/elf_image.h"
#include "base/link_facts.h"
#include "base/text.h"
#include "client/debug/backend/setup.h"
#include "proto/manifest.h"

namespace jdbg::debug {
namespace {

// The debugger must not search a folder that has a lost library, and must find the others in it.
void LinkPastLostLibraries(const std::vector<std::string>& files, LoadedBuilds& builds) {
  for (const Path lost : builds.lost_libraries) builds.library_folders.erase(lost.parent_path());
  for (const Path file : files) {
    if (builds.library_folders.contains(file.parent_path()) ||
        builds.library_copies.contains(file.filename()) ||
        std::ranges::count(builds.lost_libraries, file.native()) > 0)
      continue;
    // The loader may know libfoo.so.1.2 as libfoo.so.1 or libfoo.so.
    for (Path name = file.filename(); HasLibraryName(name); name = name.stem()) {
      if (!builds.library_copies.contains(name))
        builds.library_links.emplace(Printable(name.native()), file);
    }
  }
}

}  // namespace

absl::StatusOr<LoadedBuilds> LoadedBuilds::Find(AgentClient& board, const SymbolStore& symbols,
                                                const std::vector<std::string>& files,
                                                const std::vector<std::string>& build_ids) {
  ASSIGN_OR_RETURN(const std::vector<BoardFile> now, board.Identify(files));
  LoadedBuilds builds;
  for (const std::string& id : build_ids) {
    const auto same = std::ranges::find(now, id, &BoardFile::build_id);
    const std::optional<Path> copy =
        symbols.FindOriginal(id, same == now.end() ? 0 : same->size() + 1);
    const std::optional<v1::SymbolRecord> record = symbols.Find(id);
    const absl::StatusOr<ElfImage> image = ElfImage::Open(copy.value_or(""));
    if (!copy || !record || !image.ok()) continue;
    const std::string name = Path(record->path()).filename();
    const LinkFacts facts = LinkFacts::Of(*image);
    if (!HasLibraryName(name) &&
        (image->header().e_type == ET_EXEC || !facts.interpreter.empty())) {
      builds.program_copy = *copy;
      continue;
    }
    builds.library_copies[name] = *copy;
    if (!facts.soname.empty()) builds.library_copies[Path(facts.soname).filename()] = *copy;
  }
  for (size_t index = 0; index < files.size(); ++index) {
    const Path file = files[index];
    if (!HasLibraryName(file)) continue;
    builds.library_folders.insert(file.parent_path());
    const std::string& id = now[index].build_id();
    if (id.empty() || std::ranges::count(build_ids, id) > 0 ||
        builds.library_copies.contains(file.filename()))
      continue;
    builds.lost_libraries.push_back(file);
  }
  LinkPastLostLibraries(files, builds);
  return builds;
}

absl::StatusOr<std::vector<std::string>> LoadedBuilds::Provide(
    AgentClient& board, const Path& scratch_folder, const std::string& recorder_folder,
    const ProgressCallback& on_progress) const {
  std::vector<std::string> commands;
  for (const auto& [name, copy] : library_copies)
    RETURN_IF_ERROR(board.Upload(copy, scratch_folder / name, on_progress));
  std::vector<std::string> folders;
  if (!library_copies.empty() || !lost_libraries.empty()) {
    // With a root that has no such path, gdb looks for each library by its name alone.
    commands.push_back("set sysroot " + scratch_folder.string());
    folders.push_back(scratch_folder);
    folders.insert(folders.end(), library_folders.begin(), library_folders.end());
  }
  if (!recorder_folder.empty()) folders.push_back(recorder_folder);
  if (!folders.empty()) commands.push_back("set solib-search-path " + absl::StrJoin(folders, ":"));
  if (!program_copy.empty()) {
    RETURN_IF_ERROR(board.Upload(program_copy, scratch_folder / "program", on_progress));
    commands.push_back(LoadCommand(scratch_folder / "program"));
  }
  return commands;
}

std::vector<std::string> ListFilesInCore(const Path& core) {
  const absl::StatusOr<ElfImage> image = ElfImage::Open(core);
  GElf_Phdr segment{};
  if (!image.ok() || gelf_getphdr(image->handle(), 0, &segment) == nullptr ||
      segment.p_type != PT_NOTE)
    return {};
  Elf_Data* const notes = elf_getdata_rawchunk(
      image->handle(), static_cast<int64_t>(segment.p_offset), segment.p_filesz, ELF_T_NHDR);
  const size_t word = image->header().e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  std::set<std::string> files;
  GElf_Nhdr note{};
  for (size_t next = 0, name = 0, content = 0;
       (next = gelf_getnote(notes, next, &note, &name, &content)) > 0;) {
    if (note.n_type != NT_FILE) continue;
    // A count, a page size, three words for each mapping, and then the paths.
    const absl::string_view bytes(static_cast<const char*>(notes->d_buf) + content, note.n_descsz);
    const uint64_t count = Load<uint32_t>(bytes);
    for (const absl::string_view path :
         absl::StrSplit(Slice(bytes, (2 + 3 * count) * word), '\0', absl::SkipEmpty())) {
      files.emplace(absl::StripSuffix(path, " (deleted)"));
    }
  }
  return {files.begin(), files.end()};
}

}  // namespace jdbg::debug

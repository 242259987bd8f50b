#include "client/lib/symbols/symbol_store.h"

#include <elfutils/libdw.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <map>

#include "absl/strings/numbers.h"
#include "base/elf_image.h"
#include "base/quota.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "client/lib/symbols/inlining.h"
#include "client/lib/symbols/names.h"
#include "client/lib/symbols/tail_calls.h"
#include "proto/json.h"

namespace jdbg {
namespace {

constexpr uint32_t kRecordFormat = 1;
constexpr const char* kBinary = "binary";
constexpr const char* kRecord = "record.json";

// A bundle from anywhere can name one, and it becomes a path.
bool IsBuildId(const std::string& text) {
  static const LazyRE2 kHex = {"[0-9a-f]{8,128}"};
  return RE2::FullMatch(text, *kHex);
}

void NameFunction(const ElfImage& image, uint64_t address, v1::Frame& frame) {
  for (const auto& [name, entry] : image.Symbols()) {
    // On 32-bit ARM, the low bit of a function's address only marks Thumb code.
    const uint64_t start =
        image.header().e_machine == EM_ARM ? entry.st_value & ~1ULL : entry.st_value;
    if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && address - start < entry.st_size) {
      return frame.set_function(Demangle(name));
    }
  }
}

}  // namespace

absl::Status SymbolStore::Add(const Path& file, const Path& project_root) const {
  const absl::StatusOr<ElfImage> image = ElfImage::Open(file);
  const std::string build_id = image.ok() ? image->BuildId() : "";
  struct stat facts {};
  if (!IsBuildId(build_id) || stat(file.c_str(), &facts) != 0) return absl::OkStatus();
  const Path entry = folder_ / build_id;
  std::error_code error;
  const uintmax_t stored_size = std::filesystem::file_size(entry / kBinary, error);
  if (!error && stored_size >= static_cast<uintmax_t>(facts.st_size) &&
      Lstat(entry / kRecord).st_size > 0) {
    std::filesystem::last_write_time(entry, std::filesystem::file_time_type::clock::now(), error);
    return absl::OkStatus();
  }

  v1::SymbolRecord record;
  record.set_format_version(kRecordFormat);
  record.set_path(Printable(file.string()));
  record.set_project_root(Printable(project_root.string()));
  record.set_built(facts.st_mtime);
  ASSIGN_OR_RETURN(const std::string json, ToJson(record, JsonStyle::kStored));
  RETURN_IF_ERROR(MakeFolders(entry, S_IRWXU));
  ASSIGN_OR_RETURN(const TempFolder draft, TempFolder::Create(entry));
  if (std::filesystem::copy_file(file, draft.path() / kBinary, error)) {
    // Neither is synced, which would hold up each deploy. A copy that a power cut has shortened is
    // replaced by the next one.
    RETURN_IF_ERROR(ReplaceFile(entry / kRecord, json));
    std::filesystem::rename(draft.path() / kBinary, entry / kBinary, error);
  }
  if (error) return ErrnoError("keep the symbols of " + file.string(), error.value());
  return absl::OkStatus();
}

void SymbolStore::EnforceCap() const { EnforceQuota(folder_, cap_bytes_); }

Path SymbolStore::StrippedCopy(const std::string& build_id, const std::string& digest) const {
  return folder_ / (IsBuildId(build_id) ? build_id : digest) / ("stripped-" + digest);
}

std::optional<Path> SymbolStore::FindCopy(const std::string& build_id, uint64_t size) const {
  if (!IsBuildId(build_id)) return std::nullopt;
  for (const Path& file : ListFolder(folder_ / build_id)) {
    const struct stat facts = Lstat(file);
    if (S_ISREG(facts.st_mode) && static_cast<uint64_t>(facts.st_size) == size) return file;
  }
  return std::nullopt;
}

std::optional<Path> SymbolStore::FindOriginal(const std::string& build_id,
                                              uint64_t size_elsewhere) const {
  const Path file = folder_ / build_id / kBinary;
  if (!IsBuildId(build_id) || !IsFile(file)) return std::nullopt;
  return static_cast<uint64_t>(Lstat(file).st_size) >= size_elsewhere ? std::optional(file)
                                                                      : std::nullopt;
}

void SymbolStore::Gather(const Path& root, const std::vector<v1::Frame>& frames) const {
  std::map<std::string, std::string> names_by_id;
  for (const v1::Frame& frame : frames) {
    if (IsBuildId(frame.build_id()))
      names_by_id[frame.build_id()] = Path(frame.module()).filename();
  }
  for (const Path& file : names_by_id.empty() ? std::vector<Path>() : SampleTree(root)) {
    for (const auto& [build_id, name] : names_by_id) {
      // This takes NAME.debug too.
      if (!file.filename().string().starts_with(name) || !IsFile(file)) continue;
      const absl::StatusOr<ElfImage> image = ElfImage::Open(file);
      if (image.ok() && image->BuildId() == build_id) Add(file, root).IgnoreError();
    }
  }
}

std::vector<Path> SymbolStore::ListLatest(size_t count) const {
  std::multimap<int64_t, Path, std::greater<>> by_time;
  for (const Path& entry : ListFolder(folder_))
    by_time.emplace(ModifiedNanoseconds(Lstat(entry)), entry / kBinary);
  std::vector<Path> latest;
  for (auto next = by_time.begin(); next != by_time.end() && latest.size() < count; ++next)
    latest.push_back(next->second);
  return latest;
}

std::optional<v1::SymbolRecord> SymbolStore::Find(const std::string& build_id) const {
  v1::SymbolRecord record;
  const bool is_known =
      IsBuildId(build_id) && ParseJson(ReadFile(folder_ / build_id / kRecord).value_or(""), record);
  return is_known && record.format_version() == kRecordFormat ? std::optional(record)
                                                              : std::nullopt;
}

std::vector<v1::Frame> SymbolStore::FindFramesBetween(const v1::Frame& inner,
                                                      const v1::Frame& caller) const {
  uint64_t call = 0;
  if (!Find(caller.build_id()) || !absl::SimpleHexAtoi(caller.offset(), &call)) return {};
  const absl::StatusOr<ElfImage> image = ElfImage::Open(folder_ / caller.build_id() / kBinary);
  if (!image.ok()) return {};
  uint64_t address = 0;
  const bool is_same_file =
      inner.build_id() == caller.build_id() && absl::SimpleHexAtoi(inner.offset(), &address);
  std::vector<v1::Frame> frames;
  for (const uint64_t jump :
       FindTailCalls(*image, call, is_same_file ? std::optional(address) : std::nullopt))
    frames.emplace_back(caller).set_offset(Hex(jump));
  return frames;
}

std::vector<v1::Frame> SymbolStore::Symbolize(const v1::Frame& frame) const {
  uint64_t address = 0;
  if (!Find(frame.build_id()) || !absl::SimpleHexAtoi(frame.offset(), &address)) return {frame};
  const absl::StatusOr<ElfImage> image = ElfImage::Open(folder_ / frame.build_id() / kBinary);
  if (!image.ok()) return {frame};
  v1::Frame named = frame;
  NameFunction(*image, address, named);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      dwarf_begin_elf(image->handle(), DWARF_C_READ, nullptr), dwarf_end);
  // clang writes no index of addresses, so each unit is asked.
  Dwarf_Die die;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
    Dwarf_Line* const line =
        dwarf_haspc(&die, address) > 0 ? dwarf_getsrc_die(&die, address) : nullptr;
    const char* const file = dwarf_linesrc(line, nullptr, nullptr);
    int number = 0;
    if (file == nullptr || dwarf_lineno(line, &number) != 0) continue;
    *named.mutable_location() = MakeLocation(file, number);
    return ExpandInlinedCalls(die, address, named);
  }
  return {named};
}

}  // namespace jdbg

#include "client/lib/symbols/line_table.h"

#include <dwarf.h>

#include "absl/strings/strip.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/probe_names.h"

namespace jdbg {
namespace {

// Takes values off the front. Past the end they read as zero.
struct Cursor {
  absl::string_view Take(uint64_t size) {
    const absl::string_view taken = rest.substr(0, size);
    rest.remove_prefix(taken.size());
    return taken;
  }

  template <typename Number>
  Number Fixed() {
    return Load<Number>(Take(sizeof(Number)));
  }

  // LEB128. A signed one comes back in two's complement.
  uint64_t Variable(bool is_signed = false) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint8_t byte = Fixed<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      if ((byte & 0x80) != 0) continue;
      const bool is_negative = is_signed && (byte & 0x40) != 0 && shift + 7 < 64;
      return is_negative ? value | (UINT64_MAX << (shift + 7)) : value;
    }
    return value;
  }

  std::string Text() {
    std::string text(StringAt(rest, 0));
    Take(text.size() + 1);
    return text;
  }

  absl::string_view rest;
};

}  // namespace

// One unit of the section.
class LineTable::Program {
 public:
  Program(absl::string_view unit, LineTable& table)
      : table_(table), code_{unit}, first_file_(table.files_.size()) {}

  void Run() {
    const uint16_t version = code_.Fixed<uint16_t>();
    if (version < 2 || version > 4) return;
    ReadHeader(Cursor{code_.Take(code_.Fixed<uint32_t>())}, version);
    while (!code_.rest.empty() && line_range_ != 0) Step(code_.Fixed<uint8_t>());
  }

 private:
  void ReadHeader(Cursor header, int version) {
    instruction_length_ = header.Fixed<uint8_t>();
    header.Take(version == 4 ? 2 : 1);
    line_base_ = header.Fixed<int8_t>();
    line_range_ = header.Fixed<uint8_t>();
    opcode_base_ = header.Fixed<uint8_t>();
    operand_counts_ = header.Take(std::max(opcode_base_, 1U) - 1);
    std::vector<Path> folders = {""};
    while (!folders.emplace_back(header.Text()).empty()) {
    }
    for (std::string name = header.Text(); !name.empty(); name = header.Text()) {
      const Path& folder = folders[std::min<uint64_t>(header.Variable(), folders.size() - 1)];
      table_.files_.push_back(
          {.path = (folder / std::string(absl::StripSuffix(name, kProbedLineSuffix)))
                       .lexically_normal(),
           .modified = static_cast<int64_t>(header.Variable()),
           .size = header.Variable()});
    }
    // Tables that were linked together each say where their names begin.
    names_base_ = header.Fixed<uint32_t>();
  }

  void Step(unsigned opcode) {
    if (opcode >= opcode_base_) {
      Advance((opcode - opcode_base_) / line_range_);
      row_.line += line_base_ + (opcode - opcode_base_) % line_range_;
      return sequence_.rows.push_back(row_);
    }
    switch (opcode) {
      case 0:
        return StepExtended(Cursor{code_.Take(code_.Variable())});
      case DW_LNS_copy:
        return sequence_.rows.push_back(row_);
      case DW_LNS_advance_pc:
        return Advance(code_.Variable());
      case DW_LNS_advance_line:
        row_.line += code_.Variable(/*is_signed=*/true);
        return;
      case DW_LNS_set_file:
        row_.file = first_file_ + code_.Variable() - 1;
        return;
      case DW_LNS_const_add_pc:
        return Advance((255 - opcode_base_) / line_range_);
      case DW_LNS_fixed_advance_pc:
        row_.address += code_.Fixed<uint16_t>();
        return;
      default:
        for (int i = Load<uint8_t>(operand_counts_, opcode - 1); i > 0; --i) code_.Variable();
    }
  }

  void StepExtended(Cursor operation) {
    const uint8_t opcode = operation.Fixed<uint8_t>();
    if (opcode == DW_LNE_set_address) {
      row_.address = operation.Fixed<uint64_t>();
    } else if (opcode == DW_LNE_NVIDIA_inlined_call) {
      row_.call = operation.Variable();
      row_.name = names_base_ + operation.Variable();
    } else if (opcode == DW_LNE_NVIDIA_set_function_name) {
      row_.name = names_base_ + operation.Variable();
    } else if (opcode == DW_LNE_end_sequence) {
      sequence_.end = row_.address;
      if (!sequence_.rows.empty()) table_.sequences_.push_back(std::exchange(sequence_, {}));
      row_ = {.file = first_file_};
    }
  }

  void Advance(uint64_t instructions) { row_.address += instructions * instruction_length_; }

  LineTable& table_;
  Cursor code_;
  const size_t first_file_;
  unsigned instruction_length_ = 1;
  int8_t line_base_ = 0;
  unsigned line_range_ = 0;
  unsigned opcode_base_ = 0;
  absl::string_view operand_counts_;
  uint64_t names_base_ = 0;
  Row row_{.file = first_file_};
  Sequence sequence_;
};

LineTable::LineTable(absl::string_view section, absl::string_view strings) : strings_(strings) {
  for (Cursor units{section}; !units.rest.empty();) {
    Program(units.Take(units.Fixed<uint32_t>()), *this).Run();
  }
}

std::vector<LineTable::Place> LineTable::Find(uint64_t address) const {
  std::vector<Place> places;
  for (const auto& [rows, end] : sequences_) {
    if (address < rows.front().address || address >= end) continue;
    // Of the rows at one address, the last is the innermost.
    const auto after =
        std::ranges::find_if(rows, [&](const Row& row) { return row.address > address; });
    // A call's row comes before its callee's, so this ends.
    for (uint64_t number = after - rows.begin(); number > 0;) {
      const Row& row = rows[number - 1];
      if (row.file >= files_.size() || row.line == 0) break;
      number = row.call < number ? row.call : 0;
      places.push_back({&files_[row.file], row.line,
                        number > 0 ? std::string(StringAt(strings_, row.name)) : ""});
    }
    break;
  }
  if (!places.empty()) places.back().inlined.clear();
  return places;
}

}  // namespace jdbg

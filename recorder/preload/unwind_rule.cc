#include "recorder/preload/unwind_rule.h"

#include <dwarf.h>

#include <algorithm>
#include <array>
#include <span>

#include "recorder/preload/host_process.h"
#include "recorder/preload/loaded_module.h"

namespace jdbg::recorder {
namespace {

using Base = UnwindRule::Base;

// DWARF's numbers for the registers.
#ifdef __x86_64__
constexpr uint64_t kStackRegister = 7, kFrameRegister = 6, kReturnRegister = 16;
#else
constexpr uint64_t kStackRegister = 31, kFrameRegister = 29, kReturnRegister = 30;
#endif

struct Cursor {
  template <typename Value>
  Value Take() {
    at += sizeof(Value);
    return Peek<Value>(at - sizeof(Value));
  }

  int64_t TakeLeb(bool is_signed = false) {
    uint64_t value = 0;
    for (int shift = 0; shift < 63;) {
      const auto byte = Take<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0) value |= ~uint64_t{0} << shift;
      break;
    }
    return static_cast<int64_t>(value);
  }

  // Returns a block that begins with its length.
  Cursor TakeBlock() {
    const auto size = static_cast<uintptr_t>(TakeLeb());
    at += size;
    return {at - size, at};
  }

  uintptr_t at = 0;
  uintptr_t end = 0;
};

Cursor OpenRecord(uintptr_t address) {
  return {address + 4, address + 4 + Peek<uint32_t>(address)};
}

size_t SizeOfPointer(uint8_t encoding) { return (encoding & 7) == DW_EH_PE_udata4 ? 4 : 8; }

// What several functions share.
struct CommonRecord {
  bool Parse(uintptr_t address) {
    program = OpenRecord(address);
    program.at += 5;
    Cursor letters = program;
    while (program.Take<char>() != 0) {
    }
    code_step = program.TakeLeb();
    data_step = program.TakeLeb(true);
    if (program.Take<uint8_t>() != kReturnRegister || letters.Take<char>() != 'z') return false;
    Cursor data = program.TakeBlock();
    for (char letter = 0; (letter = letters.Take<char>()) != 0;) {
      // Such as 'S', for a signal's frame.
      if (letter != 'R' && letter != 'P' && letter != 'L') return letter == 'B';
      const size_t size = SizeOfPointer(data.Take<uint8_t>());
      if (letter == 'R') pointer_size = size;
      if (letter == 'P') data.at += size;
    }
    return true;
  }

  Cursor program;
  int64_t code_step = 0;
  int64_t data_step = 0;
  size_t pointer_size = 8;
};

// Runs call frame instructions, as far as they apply to one place in a function.
class RuleBuilder {
 public:
  RuleBuilder(const CommonRecord& common, int64_t offset) : common_(common), left_(offset) {}

  UnwindRule Build(Cursor program) {
    if (!Run(common_.program)) return {};
    initial_ = rule_;
    return Run(program) && rule_.return_offset != 0 ? rule_ : UnwindRule();
  }

 private:
  bool Run(Cursor program) {
    while (program.at < program.end && left_ >= 0) {
      const auto code = program.Take<uint8_t>();
      const int low = code & 0x3f;
      if (code - low == DW_CFA_advance_loc) {
        left_ -= low * common_.code_step;
      } else if (code - low == DW_CFA_offset) {
        Save(low, program.TakeLeb() * common_.data_step);
      } else if (code - low == DW_CFA_restore) {
        Restore(low);
      } else if (!Step(code, program) && !StepRegister(code, program)) {
        return false;
      }
    }
    return true;
  }

  bool Step(uint8_t code, Cursor& program) {
    switch (code) {
      case DW_CFA_advance_loc1:
        left_ -= program.Take<uint8_t>() * common_.code_step;
        return true;
      case DW_CFA_advance_loc2:
        left_ -= program.Take<uint16_t>() * common_.code_step;
        return true;
      case DW_CFA_advance_loc4:
        left_ -= program.Take<uint32_t>() * common_.code_step;
        return true;
      case DW_CFA_def_cfa:
        SetBase(program.TakeLeb());
        [[fallthrough]];
      case DW_CFA_def_cfa_offset:
        rule_.cfa_offset = static_cast<int32_t>(program.TakeLeb());
        return true;
      case DW_CFA_def_cfa_register:
        SetBase(program.TakeLeb());
        return true;
      case DW_CFA_def_cfa_expression:
        SetRealigned(program.TakeBlock());
        return true;
      case DW_CFA_remember_state:
        if (depth_ == remembered_.size()) return false;
        remembered_[depth_++] = rule_;
        return true;
      case DW_CFA_restore_state:
        if (depth_ == 0) return false;
        rule_ = remembered_[--depth_];
        return true;
      case DW_CFA_GNU_args_size:
        program.TakeLeb();
        return true;
      default:
        // On ARM the second marks a signed return address.
        return code == DW_CFA_nop || code == DW_CFA_GNU_window_save;
    }
  }

  bool StepRegister(uint8_t code, Cursor& program) {
    const int64_t number = program.TakeLeb();
    if (code == DW_CFA_offset_extended || code == DW_CFA_offset_extended_sf) {
      Save(number, program.TakeLeb(code == DW_CFA_offset_extended_sf) * common_.data_step);
    } else if (code == DW_CFA_restore_extended) {
      Restore(number);
    } else if (code == DW_CFA_expression) {
      program.TakeBlock();
      Save(number, 0);
    } else if (code == DW_CFA_undefined || code == DW_CFA_same_value) {
      Save(number, 0);
    } else {
      return false;
    }
    return true;
  }

  void SetBase(uint64_t number) {
    rule_.base = number == kStackRegister   ? Base::kStackPointer
                 : number == kFrameRegister ? Base::kFramePointer
                                            : Base::kNone;
  }

  // The one expression that GCC writes, for a function that aligns its stack.
  void SetRealigned(Cursor expression) {
    const bool is_near_frame = expression.Take<uint8_t>() == DW_OP_breg0 + kFrameRegister;
    rule_.cfa_offset = static_cast<int32_t>(expression.TakeLeb(true));
    const bool is_known = is_near_frame && expression.Take<uint8_t>() == DW_OP_deref &&
                          expression.at == expression.end;
    rule_.base = is_known ? Base::kRealigned : Base::kNone;
  }

  void Save(uint64_t number, int64_t offset) {
    if (number == kFrameRegister) rule_.frame_pointer_offset = static_cast<int32_t>(offset);
    if (number == kReturnRegister) rule_.return_offset = static_cast<int32_t>(offset);
  }

  void Restore(uint64_t number) {
    Save(number, number == kFrameRegister ? initial_.frame_pointer_offset : initial_.return_offset);
  }

  const CommonRecord& common_;
  // Bytes of code until the place.
  int64_t left_;
  UnwindRule rule_;
  UnwindRule initial_;
  std::array<UnwindRule, 4> remembered_;
  size_t depth_ = 0;
};

}  // namespace

UnwindRule FindUnwindRule(uintptr_t return_address) {
  // Version 1, and the encodings that every linker uses.
  constexpr uint32_t kIndexHeader = 0x3b031b01;
  struct Entry {
    int32_t function;
    int32_t record;
  };
  const uintptr_t pc = return_address - 1;
  const uintptr_t index = FindModule(pc).unwind_index;
  if (index == 0 || Peek<uint32_t>(index) != kIndexHeader) return {};
  const std::span entries(reinterpret_cast<const Entry*>(index + 12),  // NOLINT
                          Peek<uint32_t>(index + 8));
  const auto after =
      std::ranges::upper_bound(entries, static_cast<intptr_t>(pc - index), {}, &Entry::function);
  if (after == entries.begin()) return {};
  Cursor program = OpenRecord(index + after[-1].record);
  CommonRecord common;
  if (!common.Parse(program.at - Peek<uint32_t>(program.at))) return {};
  const uintptr_t offset = pc - (index + after[-1].function);
  if (offset >= Peek<uint32_t>(program.at + 4 + common.pointer_size)) return {};
  program.at += 4 + 2 * common.pointer_size;
  program.TakeBlock();
  return RuleBuilder(common, static_cast<int64_t>(offset)).Build(program);
}

}  // namespace jdbg::recorder

#include "client/lib/symbols/inlining.h"

#include <dwarf.h>

#include "base/files.h"
#include "base/text.h"
#include "client/lib/symbols/names.h"

namespace jdbg {
namespace {

constexpr int kMaxDepth = 200;

// Adds the inlined calls under `parent` that hold the address, innermost first.
bool FindCalls(Dwarf_Die parent, uint64_t address, int depth, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  if (depth > kMaxDepth || dwarf_child(&parent, &child) != 0) return false;
  do {
    const int tag = dwarf_tag(&child);
    const bool holds_address = dwarf_haspc(&child, address) > 0;
    if (!holds_address && tag != DW_TAG_namespace && tag != DW_TAG_lexical_block) continue;
    if (!FindCalls(child, address, depth + 1, calls) && !holds_address) continue;
    if (tag == DW_TAG_inlined_subroutine) calls.push_back(child);
    return true;
  } while (dwarf_siblingof(&child, &child) == 0);
  return false;
}

std::string NameOf(Dwarf_Die& call) {
  Dwarf_Attribute attribute;
  for (const int name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* text = dwarf_formstring(dwarf_attr_integrate(&call, name, &attribute))) {
      return Demangle(text);
    }
  }
  return "";
}

Dwarf_Word NumberOf(Dwarf_Die& call, int name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&call, name, &attribute), &number);
  return number;
}

}  // namespace

v1::SourceLocation MakeLocation(const std::string& file, uint32_t line) {
  v1::SourceLocation location;
  location.set_file(Printable(Path(file).lexically_normal().string()));
  location.set_line(line);
  return location;
}

std::vector<v1::Frame> ExpandInlinedCalls(Dwarf_Die unit, uint64_t address,
                                          const v1::Frame& frame) {
  std::vector<Dwarf_Die> calls;
  FindCalls(unit, address, 0, calls);
  Dwarf_Files* files = nullptr;
  std::vector<v1::Frame> frames = {frame};
  if (calls.empty() || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return frames;
  for (Dwarf_Die& call : calls) {
    const char* file = dwarf_filesrc(files, NumberOf(call, DW_AT_call_file), nullptr, nullptr);
    if (file == nullptr) break;
    frames.back().set_function(NameOf(call));
    frames.back().set_inlined(true);
    *frames.emplace_back(frame).mutable_location() =
        MakeLocation(file, NumberOf(call, DW_AT_call_line));
  }
  return frames;
}

}  // namespace jdbg

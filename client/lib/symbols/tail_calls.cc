#include "client/lib/symbols/tail_calls.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

namespace jdbg {
namespace {

using Way = std::vector<uint64_t>;

class CallGraph {
 public:
  explicit CallGraph(const ElfImage& image)
      : symbols_(image.Symbols()),
        dwarf_(dwarf_begin_elf(image.handle(), DWARF_C_READ, nullptr), dwarf_end) {}

  Way Connect(uint64_t call, std::optional<uint64_t> inner) {
    ReadUnitAt(call);
    const auto site = sites_.find(call);
    const GElf_Sym* const callee = site == sites_.end() ? nullptr : FindCallee(site->second);
    if (callee == nullptr) return {};
    inner_ = inner;
    Search(*callee, {});
    // A call through a pointer or into another file can lead anywhere.
    const std::vector<Way>& ways = proven_.empty() ? open_ : proven_;
    return ways.size() == 1 ? ways.front() : Way();
  }

 private:
  static constexpr size_t kMaxCalls = 4;
  static constexpr size_t kMaxWays = 16;

  void ReadUnitAt(uint64_t address) {
    Dwarf_Die die;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
      if (dwarf_haspc(&die, address) > 0 && read_.insert(unit).second) ReadSites(die);
    }
  }

  void ReadSites(const Dwarf_Die& unit) {
    for (std::vector<Dwarf_Die> parents = {unit}; !parents.empty();) {
      Dwarf_Die die = parents.back();
      parents.pop_back();
      for (int end = dwarf_child(&die, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) {
          if (dwarf_haschildren(&die) > 0) parents.push_back(die);
        } else if (const auto after = AddressIn(die, {DW_AT_call_return_pc, DW_AT_low_pc})) {
          sites_[*after - 1] = die;
        } else if (const auto own = AddressIn(die, {DW_AT_call_pc})) {
          sites_[*own] = die;
        }
      }
    }
  }

  static std::optional<uint64_t> AddressIn(Dwarf_Die die, std::initializer_list<int> names) {
    Dwarf_Attribute attribute;
    for (const int name : names) {
      if (Dwarf_Addr address = 0; dwarf_formaddr(dwarf_attr(&die, name, &attribute), &address) == 0)
        return address;
    }
    return std::nullopt;
  }

  // Null unless it is a function of this file.
  const GElf_Sym* FindCallee(Dwarf_Die site) const {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    if (dwarf_formref_die(dwarf_attr(&site, DW_AT_call_origin, &attribute), &origin) == nullptr &&
        dwarf_formref_die(dwarf_attr(&site, DW_AT_abstract_origin, &attribute), &origin) == nullptr)
      return nullptr;
    const std::optional<uint64_t> address = AddressIn(origin, {DW_AT_low_pc});
    const char* name =
        dwarf_formstring(dwarf_attr_integrate(&origin, DW_AT_linkage_name, &attribute));
    if (name == nullptr) name = dwarf_diename(&origin);
    const auto found = std::ranges::find_if(symbols_, [&](const ElfImage::Symbol& symbol) {
      return GELF_ST_TYPE(symbol.entry.st_info) == STT_FUNC && symbol.entry.st_size != 0 &&
             (address ? symbol.entry.st_value == *address : name != nullptr && symbol.name == name);
    });
    return found == symbols_.end() ? nullptr : &found->entry;
  }

  void Search(const GElf_Sym& function, const Way& way) {
    if (inner_ && *inner_ - function.st_value < function.st_size) return proven_.push_back(way);
    if (way.size() == kMaxCalls || proven_.size() + open_.size() > kMaxWays) return;
    ReadUnitAt(function.st_value);
    for (auto site = sites_.lower_bound(function.st_value);
         site != sites_.end() && site->first - function.st_value < function.st_size; ++site) {
      if (dwarf_hasattr(&site->second, DW_AT_call_tail_call) == 0 &&
          dwarf_hasattr(&site->second, DW_AT_GNU_tail_call) == 0)
        continue;
      Way longer = way;
      longer.insert(longer.begin(), site->first);
      if (const GElf_Sym* const callee = FindCallee(site->second)) {
        Search(*callee, longer);
      } else if (!inner_) {
        open_.push_back(longer);
      }
    }
  }

  const std::vector<ElfImage::Symbol> symbols_;
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_;
  std::set<Dwarf_CU*> read_;
  // By an address in the call's instruction.
  std::map<uint64_t, Dwarf_Die> sites_;
  std::optional<uint64_t> inner_;
  std::vector<Way> proven_;
  std::vector<Way> open_;
};

}  // namespace

std::vector<uint64_t> FindTailCalls(const ElfImage& image, uint64_t call,
                                    std::optional<uint64_t> inner) {
  return CallGraph(image).Connect(call, inner);
}

}  // namespace jdbg

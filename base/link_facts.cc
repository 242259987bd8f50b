#include "base/link_facts.h"

#include <re2/re2.h>

#include "absl/strings/str_split.h"
#include "base/bytes.h"

namespace jdbg {
namespace {

void ReadDynamic(absl::string_view table, absl::string_view names, bool is_wide, LinkFacts& facts) {
  const size_t word = is_wide ? 8 : 4;
  for (size_t at = 0; at < table.size(); at += 2 * word) {
    const auto tag = Load<uint64_t>(Slice(table, at, word));
    const absl::string_view text = StringAt(names, Load<uint64_t>(Slice(table, at + word, word)));
    if (tag == DT_NULL) return;
    if (tag == DT_SONAME) facts.soname = std::string(text);
    if (tag == DT_NEEDED) facts.libraries.emplace_back(text);
    if (tag == DT_RUNPATH || tag == DT_RPATH) {
      facts.run_path = absl::StrSplit(text, ':', absl::SkipEmpty());
    }
  }
}

// The version tables are alike in both widths. Each entry says how far on the next one is.
template <typename Entry, typename Visit>
void FollowChain(absl::string_view bytes, uint32_t Entry::*next, const Visit& visit) {
  while (!bytes.empty()) {
    const auto entry = Load<Entry>(bytes);
    visit(entry, bytes);
    if (entry.*next == 0) return;
    bytes = Slice(bytes, entry.*next);
  }
}

void ReadNeededVersions(absl::string_view table, absl::string_view names, LinkFacts& facts) {
  FollowChain(table, &GElf_Verneed::vn_next, [&](const GElf_Verneed& need, absl::string_view here) {
    auto& versions = facts.needed_versions[std::string(StringAt(names, need.vn_file))];
    FollowChain(Slice(here, need.vn_aux), &GElf_Vernaux::vna_next,
                [&](const GElf_Vernaux& version, absl::string_view /*here*/) {
                  if ((version.vna_flags & VER_FLG_WEAK) != 0) return;
                  versions.emplace_back(StringAt(names, version.vna_name));
                });
  });
}

void ReadDefinedVersions(absl::string_view table, absl::string_view names, LinkFacts& facts) {
  FollowChain(table, &GElf_Verdef::vd_next, [&](const GElf_Verdef& entry, absl::string_view here) {
    facts.defined_versions.emplace_back(
        StringAt(names, Load<GElf_Verdaux>(here, entry.vd_aux).vda_name));
  });
}

}  // namespace

LinkFacts LinkFacts::Of(const ElfImage& image) {
  LinkFacts facts;
  facts.interpreter = std::string(StringAt(image.BytesOf(".interp"), 0));
  const bool is_wide = image.header().e_ident[EI_CLASS] == ELFCLASS64;
  for (const auto& [name, header, bytes] : image.sections()) {
    if (header.sh_link >= image.sections().size()) continue;
    const absl::string_view names = image.sections()[header.sh_link].bytes;
    if (header.sh_type == SHT_DYNAMIC) ReadDynamic(bytes, names, is_wide, facts);
    if (header.sh_type == SHT_GNU_verneed) ReadNeededVersions(bytes, names, facts);
    if (header.sh_type == SHT_GNU_verdef) ReadDefinedVersions(bytes, names, facts);
  }
  return facts;
}

std::string GlibcRelease(const ElfImage& image) {
  static const LazyRE2 kBanner = {R"(GNU C Library .*release version (\d+\.\d+))", RE2::Latin1};
  const absl::string_view constants = image.BytesOf(".rodata");
  std::string release;
  RE2::PartialMatch({constants.data(), constants.size()}, *kBanner, &release);
  return release;
}

}  // namespace jdbg

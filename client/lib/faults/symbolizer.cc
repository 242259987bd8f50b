#include "client/lib/faults/symbolizer.h"

#include <re2/re2.h>

#include <algorithm>
#include <bit>
#include <set>

#include <span>
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "client/lib/faults/explanation_view.h"
#include "client/lib/faults/fault_input.h"
#include "client/lib/symbols/fatbin.h"
#include "client/lib/symbols/names.h"

namespace jdbg::faults {
namespace {

constexpr size_t kMaxGuesses = 10;
constexpr size_t kMaxCandidates = 50'000;
constexpr size_t kMaxNamesOffered = 8;
// Before Volta, three instructions share a word of control bits.
constexpr uint64_t kBundleBytes = 32;

// Tools print one name differently: "const float *" or "float const*", "(bool)1" or "true",
// "(unsigned int)3" or "3u". With the letters of each argument sorted, what is left agrees.
std::string Signature(std::string name) {
  static const LazyRE2 kNoise = {R"(\([\w: ]+\)(-?\d+)|\b(\d+)u?l*\b|^void |\s)"};
  static const LazyRE2 kTrue = {R"(\btrue\b)"};
  static const LazyRE2 kFalse = {R"(\bfalse\b)"};
  RE2::GlobalReplace(&name, *kTrue, "1");
  RE2::GlobalReplace(&name, *kFalse, "0");
  RE2::GlobalReplace(&name, *kNoise, R"(\1\2)");
  for (size_t start = 0; start < name.size();) {
    const size_t end = std::min(name.find_first_of("<>(),", start), name.size());
    const std::span part(&name[start], end - start);
    if (std::ranges::any_of(part, absl::ascii_isalpha)) std::ranges::sort(part);
    start = end + 1;
  }
  return "signature " + name;
}

// Without its parameters, which NVIDIA's tools spell as T1 and T2. Empty if it is no template's.
std::string InstanceName(const std::string& name) {
  const size_t end = name.ends_with('>') ? name.size() - 1 : name.rfind(">(");
  return end == std::string::npos ? "" : Signature(name.substr(0, end + 1));
}

// A use of global memory is what faults most often.
int Suspicion(const std::string& text) {
  const sass::Instruction instruction = sass::Instruction::Parse(text);
  const sass::MemoryUse* const use = instruction.UseOf(Space::kGlobal);
  if (use == nullptr) return 0;
  return use->space == Space::kGlobal || use->space == Space::kGeneric ? 2 : 1;
}

}  // namespace

absl::StatusOr<Symbolizer> Symbolizer::Open(const Path& file, uint32_t sm, SourceFinder sources) {
  Symbolizer symbolizer(std::move(sources));
  RETURN_IF_ERROR(symbolizer.LoadCode(file, sm));
  for (Cubin* const cubin : symbolizer.cubins_) {
    for (const Cubin::Function& function : cubin->functions()) {
      const std::string name = Demangle(function.symbol);
      for (const std::string& key :
           std::set{function.symbol, Signature(name), InstanceName(name), BareName(name)}) {
        if (!key.empty())
          symbolizer.functions_.emplace(key, Place{cubin, &function, function.address});
      }
    }
  }
  return symbolizer;
}

absl::Status Symbolizer::LoadCode(const Path& file, uint32_t sm) {
  const absl::StatusOr<ElfImage> image = ElfImage::Open(file);
  if (!image.ok() || image->header().e_type == ET_CORE) {
    ASSIGN_OR_RETURN(const FaultInput input, FaultInput::Open(file, file));
    ASSIGN_OR_RETURN(dump_, input.OpenGpuDump());
    cubins_ = dump_->Cubins();
    return absl::OkStatus();
  }
  std::vector<absl::StatusOr<std::string>> codes;
  if (image->header().e_machine == EM_CUDA) codes.push_back(ReadFile(file));
  std::set<std::string> others;
  for (const FatbinEntry& entry : ListFatbinEntries(image->BytesOf(kFatbinSection))) {
    if (!entry.is_ptx && (sm == 0 || sm == entry.sm)) codes.push_back(entry.Unpack());
    others.insert(absl::StrCat(entry.is_ptx ? "PTX for " : "", "sm_", entry.sm));
  }
  for (absl::StatusOr<std::string>& code : codes) {
    RETURN_IF_ERROR(WithContext(code.status(), file.string()));
    auto cubin = Cubin::Parse(*std::move(code), Cubin::Origin::kFile);
    if (cubin.ok()) cubins_.push_back(own_cubins_.emplace_back(*std::move(cubin)).get());
  }
  if (!cubins_.empty()) return absl::OkStatus();
  if (others.empty()) {
    return absl::NotFoundError(
        file.string() + " has no GPU code\nGive the program or library that has the kernel.");
  }
  return absl::NotFoundError(
      absl::StrCat(file.string(), " has only ", absl::StrJoin(others, ", "),
                   "\nThe driver compiles PTX again in each run, so give the dump instead."));
}

absl::StatusOr<std::vector<Match>> Symbolizer::Find(const std::string& query) {
  static const LazyRE2 kOffset = {R"(\s*(.*\S)\s*\+\s*(0x[[:xdigit:]]+|\d+)\s*)"};
  static const LazyRE2 kPc = {R"(\s*(?:0[xX])?([[:xdigit:]]+)\s*)"};
  std::string name;
  uint64_t number = 0;
  if (RE2::FullMatch(query, *kOffset, &name, RE2::CRadix(&number))) return FindOffset(name, number);
  if (RE2::FullMatch(query, *kPc, RE2::Hex(&number))) return FindPc(number);
  return absl::InvalidArgumentError(
      absl::StrCat("'", Printable(query),
                   "' is not a place in code\nGive KERNEL+OFFSET, as in scatter+0x140, or a PC."));
}

std::vector<Symbolizer::Place> Symbolizer::FindFunctions(const std::string& name) const {
  std::vector<Place> places;
  const std::string bare = BareName(Demangle(name));
  // Such types have no spelling that tools share, so any instance may be the one.
  static const LazyRE2 kUnspellable = {R"(lambda|unnamed|anonymous|\.\.\.|::)"};
  const std::string instance = InstanceName(Demangle(name));
  const bool is_certain =
      !instance.empty() &&
      !RE2::PartialMatch(name.substr(std::min(name.find('<'), name.size())), *kUnspellable);
  for (const std::string& key :
       {name, Signature(Demangle(name)), instance, is_certain ? "" : bare}) {
    const auto [first, last] = functions_.equal_range(key);
    for (auto found = first; found != last; ++found) {
      if (BareName(Demangle(found->second.function->symbol)) == bare)
        places.push_back(found->second);
    }
    if (!places.empty()) break;
  }
  return places;
}

absl::StatusOr<std::vector<Match>> Symbolizer::FindOffset(const std::string& name,
                                                          uint64_t offset) {
  const std::vector<Place> functions = FindFunctions(name);
  if (functions.empty() && functions_.contains(BareName(Demangle(name)))) {
    return absl::FailedPreconditionError(absl::StrCat("this file has only other instances than '",
                                                      Printable(name),
                                                      "'\nCheck that this is the build that ran."));
  }
  if (functions.empty()) {
    std::set<std::string> names;
    for (const auto& [key, place] : functions_) {
      const std::string& symbol = place.function->symbol;
      if (names.size() < kMaxNamesOffered && !symbol.starts_with("__"))
        names.insert(BareName(Demangle(symbol)));
    }
    return absl::NotFoundError(
        absl::StrCat("there is no kernel or device function '", Printable(name),
                     "'\nAmong those there are: ", absl::StrJoin(names, ", ")));
  }
  std::vector<Match> matches;
  for (Place place : functions) {
    if (offset >= place.function->code.size() || offset % place.cubin->instruction_bytes() != 0)
      continue;
    place.address += offset;
    place.function = place.cubin->FunctionAt(place.address);
    matches.push_back(Describe(place, InstructionAt(place)));
  }
  if (!matches.empty()) return matches;
  return absl::OutOfRangeError(absl::StrCat(
      Printable(name), " has no instruction at ", Hex(offset), "; it is ",
      Hex(functions.front().function->code.size()),
      " long\nCheck that this is the build that ran. Without 0x, an offset is decimal."));
}

absl::StatusOr<std::vector<Match>> Symbolizer::FindPc(uint64_t pc) {
  if (dump_ == nullptr) {
    std::vector<Match> guesses = Guess(pc);
    if (!guesses.empty()) return guesses;
    return absl::NotFoundError(
        Hex(pc) + " fits no instruction\nCheck that it is a PC, and not a data address.");
  }
  Cubin* const cubin = dump_->CubinAt(pc);
  if (cubin == nullptr) {
    return absl::NotFoundError(
        Hex(pc) +
        " is not in this dump's GPU code\nEach run has its own addresses. For "
        "another run's PC, give the program instead.");
  }
  const Place place{cubin, cubin->FunctionAt(pc), pc};
  return std::vector{Describe(place, InstructionAt(place))};
}

// Code is loaded at a multiple of its alignment, so a PC keeps the low bits of its offset.
std::vector<Match> Symbolizer::Guess(uint64_t pc) {
  struct Candidate {
    Place place;
    uint64_t position;
    std::string instruction;
    bool is_aligned;
    std::tuple<bool, int, int> rank;
  };
  std::map<uint32_t, std::string> code_by_sm;
  std::vector<Candidate> candidates;
  for (Cubin* const cubin : cubins_) {
    std::string& code = code_by_sm[cubin->sm()];
    for (const Cubin::Function& function : cubin->functions()) {
      if (function.address != function.section_address || pc % cubin->instruction_bytes() != 0)
        continue;
      const uint64_t alignment = std::clamp<uint64_t>(function.alignment, kBundleBytes, 4096);
      // The drivers of Xavier and earlier boards may ignore it.
      const uint64_t step = cubin->sm() < 75 ? 16 : alignment;
      for (uint64_t at = pc % step; at < function.code.size() && candidates.size() < kMaxCandidates;
           at += step) {
        const uint64_t address = function.address + at;
        candidates.push_back({{cubin, cubin->FunctionAt(address), address},
                              code.size() + at % kBundleBytes,
                              "",
                              at % alignment == pc % alignment});
        absl::StrAppend(&code, Slice(function.code, at - at % kBundleBytes, kBundleBytes));
      }
    }
  }
  // All of one GPU's candidates go through nvdisasm at once.
  std::map<uint32_t, Listing> listings;
  for (const auto& [sm, code] : code_by_sm) {
    const absl::StatusOr<Listing> listing = Disassemble(code, sm);
    disassembly_.Update(listing.status());
    listings[sm] = listing.value_or(Listing());
  }
  for (Candidate& candidate : candidates) {
    const Place& place = candidate.place;
    candidate.instruction = listings[place.cubin->sm()][candidate.position];
    // The driver often aligns code further than it must.
    candidate.rank = {
        candidate.is_aligned && Suspicion(candidate.instruction) > 0,
        Suspicion(candidate.instruction),
        std::min(std::countr_zero(pc - (place.address - place.function->section_address)), 8)};
  }
  std::erase_if(candidates,
                [](const Candidate& candidate) { return candidate.instruction == "NOP"; });
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::rank);
  candidates.resize(std::min(candidates.size(), kMaxGuesses));
  std::vector<Match> guesses;
  for (const Candidate& candidate : candidates) {
    // In that heap of code, a branch shows the wrong target.
    const std::string name = sass::Instruction::Parse(candidate.instruction).name;
    guesses.push_back(
        Describe(candidate.place, name.starts_with('B') ? name : candidate.instruction));
    guesses.back().set_is_guess(true);
  }
  return guesses;
}

std::string Symbolizer::InstructionAt(const Place& place) {
  const absl::StatusOr<std::string> instruction = place.cubin->InstructionAt(place.address);
  disassembly_.Update(instruction.status());
  return instruction.value_or("");
}

Match Symbolizer::Describe(const Place& place, const std::string& instruction) const {
  Match match;
  for (const v1::Frame& frame : place.cubin->FramesAt(place.address)) *match.add_frames() = frame;
  match.set_instruction(instruction);
  match.set_sm(place.cubin->sm());
  const v1::SourceLocation& location = match.frames(0).location();
  const LineTable::File* const built = place.cubin->FindSourceFile(location.file());
  match.set_source_line(sources_.Line(location, built != nullptr ? *built : LineTable::File()));
  return match;
}

std::string FormatMatch(const Match& match, const std::string& indent) {
  std::string text;
  for (const v1::Frame& frame : match.frames())
    absl::StrAppend(&text, indent, FormatFrame(frame), "\n");
  if (!match.source_line().empty()) absl::StrAppend(&text, indent, "  ", match.source_line(), "\n");
  const v1::Frame& holder = *match.frames().rbegin();
  absl::StrAppend(&text, indent, "  ", BareName(holder.function()), "+", holder.offset(),
                  " for sm_", match.sm(), match.instruction().empty() ? "" : ": ",
                  match.instruction(), "\n");
  return text;
}

}  // namespace jdbg::faults

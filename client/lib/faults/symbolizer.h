#ifndef JDBG_CLIENT_LIB_FAULTS_SYMBOLIZER_H_
#define JDBG_CLIENT_LIB_FAULTS_SYMBOLIZER_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/lib/faults/dump_state.h"
#include "client/lib/faults/source_finder.h"

namespace jdbg::faults {

using Match = v1::SymbolizeReport::Match;

// From places in GPU code to lines and instructions.
class Symbolizer {
 public:
  // `file` is a cubin, a program, a library, a dump or a bundle. With an `sm` that is not zero,
  // only the code for that GPU counts.
  static absl::StatusOr<Symbolizer> Open(const Path& file, uint32_t sm, SourceFinder sources);

  // "KERNEL+OFFSET" or a run-time PC. An error says why nothing matches.
  absl::StatusOr<std::vector<Match>> Find(const std::string& query);

  // `name` is mangled, or whole as some tool prints it, or bare.
  absl::StatusOr<std::vector<Match>> FindOffset(const std::string& name, uint64_t offset);
  // Exact with a dump. Otherwise the likeliest few, marked as guesses.
  absl::StatusOr<std::vector<Match>> FindPc(uint64_t pc);

  bool knows_load_addresses() const { return dump_ != nullptr; }
  // Why matches lack their instruction, if they do.
  const absl::Status& disassembly() const { return disassembly_; }

 private:
  struct Place {
    Cubin* cubin;
    const Cubin::Function* function;
    uint64_t address;
  };

  explicit Symbolizer(SourceFinder sources) : sources_(std::move(sources)) {}

  absl::Status LoadCode(const Path& file, uint32_t sm);
  std::vector<Place> FindFunctions(const std::string& name) const;
  std::vector<Match> Guess(uint64_t pc);
  Match Describe(const Place& place, const std::string& instruction) const;
  std::string InstructionAt(const Place& place);

  SourceFinder sources_;
  std::unique_ptr<DumpState> dump_;
  std::vector<std::unique_ptr<Cubin>> own_cubins_;
  std::vector<Cubin*> cubins_;
  // By symbol, by whole name and by bare name.
  std::multimap<std::string, Place> functions_;
  absl::Status disassembly_;
};

// The frames and the instruction, on lines that each begin with `indent`.
std::string FormatMatch(const Match& match, const std::string& indent);

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_SYMBOLIZER_H_

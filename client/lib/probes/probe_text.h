#ifndef JDBG_CLIENT_LIB_PROBES_PROBE_TEXT_H_
#define JDBG_CLIENT_LIB_PROBES_PROBE_TEXT_H_

#include <string>
#include <vector>

#include "base/files.h"
#include "client/lib/probes/statements.h"

namespace jdbg::probes {

inline constexpr size_t kMaxProbes = 255;
inline constexpr size_t kMaxExpressions = 8;

struct Probe {
  enum class Kind {
    // A debugger's breakpoint at the line is reached only where the condition holds.
    kStop,
    // It saves a sample, and such a breakpoint is never reached.
    kLog,
    // It saves a sample.
    kTrace,
  };

  bool operator==(const Probe&) const = default;

  Kind kind = Kind::kStop;
  // On this machine.
  Path file;
  int line = 0;
  // It may be empty.
  std::string condition;
  std::vector<std::string> expressions;
};

struct PlacedProbe {
  const Probe& probe;
  // Its samples have this, which is below kMaxProbes.
  size_t number;
  Statement statement;
};

// Its statement, if the probe can go there and cannot change what the program does.
absl::StatusOr<Statement> PlaceProbe(absl::string_view text, const Probe& probe);

// Every line keeps its number. `position` is the file's in its VariantRequest.
std::string AddProbes(absl::string_view text, const std::vector<PlacedProbe>& probes, int position);

// What that text needs before it.
absl::string_view Prelude();

}  // namespace jdbg::probes

#endif  // JDBG_CLIENT_LIB_PROBES_PROBE_TEXT_H_

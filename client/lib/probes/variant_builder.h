#ifndef JDBG_CLIENT_LIB_PROBES_VARIANT_BUILDER_H_
#define JDBG_CLIENT_LIB_PROBES_VARIANT_BUILDER_H_

#include <string>
#include <vector>

#include "client/lib/probes/probe_text.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/launch.h"

namespace jdbg::probes {

struct Variant {
  bool has_any() const;
  // What a program needs in its environment to take it. `max_samples` is for each process.
  Environment Variables(uint64_t max_samples) const;

  // On the board.
  std::string prefix;
  // One for each probe. The message of an error is the reason why that one is left out. NotFound
  // means that the GPU does not run its line.
  std::vector<absl::StatusOr<Statement>> places;
  // Of a sample. Zero if no probe saves any.
  size_t row_words = 0;
};

// Compiles the probes into the GPU's code of a build, where that was built. The paths of the result
// begin with `prefix`, in a folder of the board. Cancelling `job` ends it.
absl::StatusOr<Variant> BuildVariant(AgentClient& board, const Job& job, const BuildRecord& build,
                                     const std::vector<Probe>& probes, const std::string& prefix);

}  // namespace jdbg::probes

#endif  // JDBG_CLIENT_LIB_PROBES_VARIANT_BUILDER_H_

#ifndef JDBG_AGENT_COMPILERS_VARIANT_COMPILER_H_
#define JDBG_AGENT_COMPILERS_VARIANT_COMPILER_H_

#include <map>
#include <string>

#include "agent/compilers/nvcc_calls.h"
#include "base/temp_folder.h"

namespace jdbg::agent {

// Makes a build's calls again, with the request's text for its files. All that they write is in a
// folder of its own.
class VariantCompiler {
 public:
  static absl::StatusOr<VariantCompiler> Create(const v1::VariantRequest& request);

  // Returns the new output. `objects` has those to link in place of the build's. If nvcc fails, it
  // is InvalidArgument, with nvcc's words. Several threads may call it.
  absl::StatusOr<Path> Run(const NotedCall& noted, const std::map<Path, Path>& objects) const;

 private:
  VariantCompiler(const v1::VariantRequest& request, TempFolder folder)
      : request_(request), folder_(std::move(folder)) {}

  absl::Status WriteOverlay(const Path& folder, const Path& note) const;

  const v1::VariantRequest& request_;
  TempFolder folder_;
};

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_COMPILERS_VARIANT_COMPILER_H_

#ifndef JDBG_AGENT_COMPILERS_VARIANT_H_
#define JDBG_AGENT_COMPILERS_VARIANT_H_

#include "jdbg/v1/builds.pb.h"

namespace jdbg::agent {

// Compiles the sources that have the request's files, and keeps the GPU code that differs from the
// build's. Nothing of the build changes.
v1::VariantResponse BuildVariant(const v1::VariantRequest& request);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_COMPILERS_VARIANT_H_

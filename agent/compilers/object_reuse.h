#ifndef JDBG_AGENT_COMPILERS_OBJECT_REUSE_H_
#define JDBG_AGENT_COMPILERS_OBJECT_REUSE_H_

// Tests are built under a second path of the project, and so in a folder of their own. Most objects
// do not depend on that path, and are taken from the deploy's build.

#include "agent/compilers/flag_rewriter.h"

namespace jdbg::agent {

// Notes the call beside its object, before it is made in the working folder.
void OfferObject(const CompilerCall& call);

// Makes the call's object and list of inputs from those of the other build, and returns true; if
// the same call made them there from the same files, and they hold no path that a test may open.
bool ReuseObject(const v1::CompilerRules::Reuse& rule, const CompilerCall& call);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_COMPILERS_OBJECT_REUSE_H_

#ifndef JDBG_CLIENT_LIB_DEPLOY_BINARY_CHECKS_H_
#define JDBG_CLIENT_LIB_DEPLOY_BINARY_CHECKS_H_

// The verdicts of the preflight check on one program or library. A finding's cause leaves out the
// file's name, so that files with the same fault can share it. `board` is the target's name.

#include <optional>
#include <string>
#include <vector>

#include "base/elf_image.h"
#include "client/lib/project/resources.h"
#include "client/lib/symbols/fatbin.h"
#include "jdbg/v1/agent.pb.h"
#include "jdbg/v1/board.pb.h"
#include "jdbg/v1/files.pb.h"

namespace jdbg {

using Verdict = std::optional<v1::Finding>;

Verdict CheckCpu(const Cpu& cpu, const std::string& board, const std::string& architecture);

Verdict CheckVersions(const std::vector<std::string>& needed,
                      const v1::FindLibrariesResponse::Library& library, const std::string& board);

// The code need fit only one of the GPUs.
Verdict CheckGpuCode(const std::vector<FatbinEntry>& code, const std::vector<v1::Gpu>& gpus,
                     const std::string& board);

// `cuda` is the major version that the code was built with. Only a Jetson's driver is known.
Verdict CheckCudaVersion(int cuda, const v1::Identity& identity, const std::string& board);

Verdict CheckDebugInformation(const ElfImage& image, const std::vector<FatbinEntry>& code);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_DEPLOY_BINARY_CHECKS_H_

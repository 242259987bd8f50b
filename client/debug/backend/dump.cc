#include "client/debug/backend/dump.h"

#include <fcntl.h>

#include "absl/strings/str_cat.h"
#include "client/lib/faults/dump_file.h"

namespace jdbg::debug {
namespace {

constexpr size_t kHeaderBytes = 64;

absl::StatusOr<Dump> Identify(Dump dump, const std::string& name, const std::string& header,
                              uint64_t file_size) {
  const absl::StatusOr<faults::DumpKind> kind = faults::IdentifyDump(header, file_size);
  if (!kind.ok())
    return absl::Status(kind.status().code(), absl::StrCat(name, " is ", kind.status().message()));
  dump.is_gpu = *kind == faults::DumpKind::kGpu;
  return dump;
}

}  // namespace

absl::StatusOr<Dump> IdentifyHostDump(const Path& path, const std::string& name) {
  ASSIGN_OR_RETURN(const Fd file, OpenFile(path, O_RDONLY));
  ASSIGN_OR_RETURN(const std::string bytes, ReadUpTo(file.get(), kHeaderBytes));
  return Identify({.path = std::filesystem::absolute(path)}, name, bytes,
                  std::filesystem::file_size(path));
}

absl::StatusOr<Dump> IdentifyBoardDump(AgentClient& agent, const Path& path) {
  std::string bytes;
  uint64_t file_size = 0;
  const auto collect = [&](const v1::ReadResponse& part) {
    bytes += part.content();
    file_size = part.size();
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(agent.Download(path, collect, kHeaderBytes));
  return Identify({.path = path, .is_on_board = true}, path, bytes, file_size);
}

}  // namespace jdbg::debug

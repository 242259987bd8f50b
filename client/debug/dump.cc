#include "client/debug/dump.h"

#include <elf.h>
#include <fcntl.h>

#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace jdbg::debug {
namespace {

// A 32-bit core file has its type and machine at the same places.
using Header = Elf64_Ehdr;

absl::StatusOr<Dump> Identify(Dump dump, const std::string& bytes, uint64_t file_size) {
  const auto refuse = [&](absl::string_view what) {
    return absl::InvalidArgumentError(absl::StrCat(
        dump.path.string(), " is ", what, "\nGive --core a CUDA dump (.nvcudmp) or a core file."));
  };
  if (bytes.empty()) return refuse("empty");
  if (bytes.size() < sizeof(Header) || !absl::StartsWith(bytes, ELFMAG)) {
    return refuse("not a dump; if it is compressed, unpack it first");
  }
  Header header{};
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.e_type != ET_CORE) return refuse("a program or library, not a dump");
  dump.is_gpu = header.e_machine == EM_CUDA;
  // The table of sections comes last. cuda-gdb crashes on a file that lacks any of it.
  const uint64_t table_size = uint64_t{header.e_shnum} * header.e_shentsize;
  if (dump.is_gpu && (header.e_shoff >= file_size || table_size > file_size - header.e_shoff)) {
    return absl::DataLossError(
        dump.path.string() +
        " is a GPU dump that was cut short\nCopy it again, or take it again. If "
        "CUDA_COREDUMP_GENERATION_FLAGS has skip_global_memory, add skip_constbank_memory.");
  }
  return dump;
}

}  // namespace

absl::StatusOr<Dump> IdentifyHostDump(const Path& path) {
  const absl::StatusOr<Fd> file = OpenFile(path, O_RDONLY);
  RETURN_IF_ERROR(
      WithNextStep(file.status(), "Check the path. Name a dump on the board as :/its/path."));
  const absl::StatusOr<std::string> bytes = ReadUpTo(file->get(), sizeof(Header));
  RETURN_IF_ERROR(WithContext(bytes.status(), path.string()));
  return Identify({.path = std::filesystem::absolute(path)}, *bytes,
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
  RETURN_IF_ERROR(agent.Download(path, collect, sizeof(Header)));
  return Identify({.path = path, .is_on_board = true}, bytes, file_size);
}

}  // namespace jdbg::debug

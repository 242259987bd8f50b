#include "client/lib/symbols/disassembler.h"

#include <re2/re2.h>
#include <sys/mman.h>

#include <utility>
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/cuda_toolkits.h"
#include "base/subprocess.h"
#include "base/text.h"

namespace jdbg {
namespace {

thread_local const SpareDisassembler::Tool* spare_tool = nullptr;

Listing ParseListing(const std::string& text) {
  // Before Volta, braces mark two instructions that are issued together.
  static const LazyRE2 kLine = {R"(^\s*/\*([0-9a-f]+)\*/[\s{]*(.*?)[\s;}]*$)"};
  Listing listing;
  for (const std::string& line : SplitLines(text)) {
    uint64_t offset = 0;
    std::string instruction;
    if (!RE2::FullMatch(line, *kLine, RE2::Hex(&offset), &instruction)) continue;
    absl::RemoveExtraAsciiWhitespace(&instruction);
    listing[offset] = Printable(instruction);
  }
  return listing;
}

absl::StatusOr<Listing> DisassembleHere(absl::string_view code, uint32_t sm) {
  std::vector<Path> tools = FindCudaTools("nvdisasm", GetEnv("PATH"));
  if (const std::string chosen = GetEnv("JDBG_NVDISASM"); !chosen.empty())
    tools.assign(chosen == "none" ? 0 : 1, chosen);
  if (tools.empty()) return absl::NotFoundError("nvdisasm is not installed");
  const Fd input(memfd_create("code", MFD_CLOEXEC));
  if (!WriteAll(input.get(), code)) return ErrnoError("hand code to nvdisasm");
  // Each release knows only some GPUs, and some instructions exist only in a GPU's "a" variant.
  for (const Path& tool : tools) {
    for (const char* variant : {"", "a"}) {
      ASSIGN_OR_RETURN(const CommandResult result,
                       RunAndCapture({.arguments = {tool, "--binary",
                                                    absl::StrCat("SM", sm, variant), "/dev/stdin"},
                                      .fds = {input.get()}},
                                     absl::Minutes(2)));
      if (result.exit.ok()) return ParseListing(result.output);
    }
  }
  return absl::FailedPreconditionError(
      absl::StrCat(tools.front().string(), " cannot read this code for sm_", sm));
}

}  // namespace

absl::StatusOr<Listing> Disassemble(absl::string_view code, uint32_t sm) {
  absl::StatusOr<Listing> listing = DisassembleHere(code, sm);
  if (listing.ok() || spare_tool == nullptr || GetEnv("JDBG_NVDISASM") == "none") return listing;
  const absl::StatusOr<std::string> text = (*spare_tool)(code, absl::StrCat("SM", sm));
  return text.ok() ? ParseListing(*text) : listing;
}

SpareDisassembler::SpareDisassembler(Tool tool)
    : tool_(std::move(tool)), outer_(std::exchange(spare_tool, &tool_)) {}

SpareDisassembler::~SpareDisassembler() { spare_tool = outer_; }

}  // namespace jdbg

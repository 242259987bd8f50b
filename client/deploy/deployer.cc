#include "client/deploy/deployer.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <algorithm>

#include "client/terminal/messages.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

bool IsLibrary(const v1::FileEntry& entry) {
  static const LazyRE2 kLibrary = {R"(\.so(\.\d+)*$)"};
  return entry.kind() == v1::FileEntry::KIND_FILE && RE2::PartialMatch(entry.path(), *kLibrary);
}

bool IsProgram(const v1::FileEntry& entry) {
  return (entry.mode() & S_IXUSR) != 0 && !IsLibrary(entry);
}

// A deploy works without them, so a failure is only a warning.
void KeepSymbols(const FileSet& files, const DeployOptions& options) {
  absl::Status status;
  for (const auto& [path, item] : files.items()) {
    if (IsProgram(item.entry) || IsLibrary(item.entry))
      status.Update(options.symbols.Add(item.source, options.project_root));
  }
  if (!status.ok()) Warn(status.message());
}

absl::Status WhyOver(DeployCall& call) {
  RETURN_IF_ERROR(call.Finish());
  return absl::InternalError("the agent ended the deploy without saying why");
}

absl::Status SendContent(DeployCall& call, const FileSet::Item& item,
                         const std::function<void(size_t)>& on_sent) {
  ASSIGN_OR_RETURN(const Fd file, OpenFile(item.source, O_RDONLY));
  v1::DeployRequest request;
  for (uint64_t left = item.entry.size(); left > 0; left -= request.content().size()) {
    ASSIGN_OR_RETURN(*request.mutable_content(),
                     ReadSome(file.get(), std::min<uint64_t>(left, kFilePartBytes)));
    if (request.content().empty()) {
      return absl::DataLossError(item.source.string() +
                                 " changed while it was sent\nDeploy again.");
    }
    if (!call.Write(request)) return WhyOver(call);
    on_sent(request.content().size());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::DeployReport> Deploy(AgentClient& agent, const FileSet& files,
                                        const DeployOptions& options) {
  v1::DeployReport report;
  report.set_target(agent.target().name());
  v1::DeployRequest request;
  request.mutable_manifest()->set_deploy(options.name);
  for (const auto& [path, item] : files.items()) {
    *request.mutable_manifest()->add_entries() = item.entry;
    if (item.entry.kind() == v1::FileEntry::KIND_FILE) report.set_files(report.files() + 1);
    if (IsProgram(item.entry)) report.add_programs(path);
  }

  ASSIGN_OR_RETURN(const std::unique_ptr<DeployCall> call, agent.StartDeploy());
  v1::DeployResponse response;
  if (!call->Write(request) || !call->Read(response)) return WhyOver(*call);
  std::vector<const FileSet::Item*> needed;
  uint64_t total = 0;
  for (const uint32_t index : response.needed().entries()) {
    if (index >= files.items().size())
      return absl::InternalError("the agent asked for no listed file");
    needed.push_back(&files.items().at(request.manifest().entries(static_cast<int>(index)).path()));
    total += needed.back()->entry.size();
  }
  for (const FileSet::Item* item : needed) {
    RETURN_IF_ERROR(SendContent(*call, *item, [&](size_t bytes) {
      report.set_bytes_sent(report.bytes_sent() + bytes);
      options.on_progress(report.bytes_sent(), total);
    }));
  }
  if (!call->Read(response)) return WhyOver(*call);
  RETURN_IF_ERROR(call->Finish());
  report.set_folder(response.done().folder());
  report.set_files_sent(needed.size());
  report.set_files_removed(response.done().removed());
  KeepSymbols(files, options);
  return report;
}

}  // namespace jdbg

#include "client/ops/crashes.h"

#include <algorithm>
#include <future>
#include <map>
#include <memory>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/quota.h"
#include "base/sha256.h"
#include "base/status.h"
#include "base/text.h"
#include "client/lib/faults/bundle.h"
#include "client/lib/faults/crash_groups.h"
#include "client/lib/faults/host_frames.h"
#include "client/lib/run/board_symbols.h"
#include "client/lib/run/failure_report.h"
#include "client/ops/launch.h"
#include "proto/fields.h"
#include "re2/re2.h"

namespace jdbg::ops {
namespace {

using faults::KnownCrash;

// Only its dump tells where a GPU faulted, and that may be megabytes.
constexpr int kMaxDumpsFetchedForList = 10;

std::string IdOf(const std::string& name) {
  Sha256 digest;
  digest.Add(name);
  return absl::BytesToHexString(digest.Finish().substr(0, 4));
}

class CrashStores {
 public:
  explicit CrashStores(const Workspace& workspace)
      : workspace_(workspace),
        sources_(SourceMap(workspace.source_roots)),
        symbols_(workspace.home) {
    for (const Path& file : ListFolder(workspace.crashes())) AddBundle(file);
  }

  absl::Status AddBoards(const std::vector<std::string>& targets) {
    std::vector<std::future<absl::StatusOr<std::unique_ptr<AgentClient>>>> links;
    for (const std::string& target : targets) {
      ASSIGN_OR_RETURN(Transport transport, workspace_.Reach(target));
      // Their questions would mix.
      if (targets.size() > 1) transport.NeverAsk();
      links.push_back(std::async(std::launch::async, AgentClient::Connect, std::move(transport)));
    }
    for (size_t i = 0; i < targets.size(); ++i) {
      absl::StatusOr<std::unique_ptr<AgentClient>> agent = links[i].get();
      const absl::StatusOr<v1::ListCrashesResponse> list =
          agent.ok() ? (*agent)->ListCrashes() : agent.status();
      RETURN_IF_ERROR(workspace_.job.CheckCancelled());
      if (!list.ok()) {
        workspace_.job.Warn(absl::StrCat("the crashes on '", targets[i],
                                         "' are left out: ", list.status().message()));
        unreached_.push_back(targets[i]);
        continue;
      }
      agents_[targets[i]] = *std::move(agent);
      for (const v1::Evidence& record : list->records()) AddRecord(targets[i], record);
    }
    return absl::OkStatus();
  }

  // Finds the places of the boards' records.
  v1::CrashReport Group() {
    std::vector<KnownCrash> all;
    int fetched = 0;
    for (auto& [id, crash] : crashes_) {
      if (crash.record.bundle().empty() && crash.is_gpu_fault && crash.record.has_dump() &&
          fetched++ < kMaxDumpsFetchedForList) {
        workspace_.job.Tell(
            absl::StrCat("fetching the dump of ", id, " from '", crash.record.target(), "'"));
        if (const absl::Status status = Fetch(id).status(); !status.ok())
          workspace_.job.Warn(status.message());
      } else if (crash.record.bundle().empty()) {
        FetchMissingSymbols(*agents_.at(crash.record.target()), crash.explanation, symbols_);
        frames_.Resolve(crash.explanation);
      }
      all.push_back(crash);
    }
    v1::CrashReport report = faults::GroupCrashes(std::move(all));
    *report.mutable_unreached_targets() = ToField(unreached_);
    return report;
  }

  // Returns how many were not here yet. Fails unless each is here afterwards.
  absl::StatusOr<int> FetchAll() {
    if (!unreached_.empty()) return absl::UnavailableError("the board did not list them");
    int fetched = 0;
    for (const auto& [id, crash] : crashes_) {
      if (!crash.record.bundle().empty()) continue;
      RETURN_IF_ERROR(Fetch(id).status());
      ++fetched;
    }
    for (const auto& [id, crash] : crashes_) {
      if (crash.record.is_on_board() && !IsFile(crash.record.bundle())) {
        return absl::ResourceExhaustedError(
            absl::StrCat(workspace_.crashes().string(), " holds only ",
                         FormatBytes(Workspace::kCrashesQuotaBytes)));
      }
    }
    return fetched;
  }

  bool Has(const std::string& id) const { return crashes_.contains(id); }

  absl::StatusOr<Path> Fetch(const std::string& id) {
    const KnownCrash& crash = crashes_.at(id);
    if (!crash.record.bundle().empty()) return Path(crash.record.bundle());
    AgentClient& agent = *agents_.at(crash.record.target());
    v1::ListCrashesRequest request;
    request.set_record(crash.explanation.run().record());
    ASSIGN_OR_RETURN(const v1::ListCrashesResponse found, agent.ListCrashes(request));
    if (found.records().empty())
      return absl::NotFoundError("a later crash has just replaced " + id +
                                 "\nRun `jdbg crashes` again.");
    const Path file =
        workspace_.crashes() / absl::StrCat(crash.record.program(), "-", id, kBundleExtension);
    RETURN_IF_ERROR(FetchRecord(agent, found.records(0),
                                {.sources = sources_, .symbols = symbols_, .bundle = file}));
    EnforceQuota(workspace_.crashes(), Workspace::kCrashesQuotaBytes);
    AddBundle(file);
    return file;
  }

  absl::Status Remove(const v1::CrashReport::Record& record) {
    if (!record.bundle().empty()) RETURN_IF_ERROR(RemoveTree(record.bundle()));
    if (!record.is_on_board()) return absl::OkStatus();
    v1::ListCrashesRequest request;
    request.set_record(crashes_.at(record.id()).explanation.run().record());
    request.add_remove(request.record());
    return agents_.at(record.target())->ListCrashes(request).status();
  }

 private:
  static void Describe(const std::string& id, const v1::RunRecord& run,
                       v1::CrashReport::Record& record) {
    record.set_id(id);
    record.set_target(run.target());
    record.set_program(Printable(Path(run.program()).filename().string()));
    record.set_service(run.service());
    record.set_time(run.time());
    record.set_count(std::max<uint64_t>(run.count(), 1));
  }

  void AddBundle(const Path& file) {
    faults::BundleParts parts;
    const absl::StatusOr<v1::Bundle> bundle = faults::PeekIntoBundle(file, parts);
    if (!bundle.ok()) return;
    const v1::RunRecord& run = bundle->explanation().run();
    if (!workspace_.named_target.empty() &&
        std::ranges::count(workspace_.ChosenTargets(), run.target()) == 0)
      return;
    const std::string id = IdOf(run.record().empty() ? file.filename().string() : run.record());
    KnownCrash& crash = crashes_[id];
    crash.explanation = bundle->explanation();
    Describe(id, run, crash.record);
    crash.record.set_bundle(Printable(file.string()));
    crash.record.set_has_dump(!parts.Find(faults::kBundleGpuDump).empty() ||
                              !parts.Find(faults::kBundleCpuCore).empty());
    // The board has the count, and may have added this record's to a later one.
    if (!crash.record.is_on_board()) crash.record.set_count(1);
  }

  void AddRecord(const std::string& target, const v1::Evidence& evidence) {
    const std::string id = IdOf(evidence.run().record());
    KnownCrash& crash = crashes_[id];
    if (crash.record.bundle().empty()) {
      *crash.explanation.mutable_run() = evidence.run();
      *crash.explanation.mutable_refused_launches() = evidence.refused_launches();
      if (evidence.has_cpu_crash()) *crash.explanation.mutable_cpu_crash() = evidence.cpu_crash();
      Describe(id, evidence.run(), crash.record);
      crash.record.set_has_dump(!evidence.gpu_dump().empty() || !evidence.cpu_core().empty());
    }
    crash.record.set_target(target);
    crash.record.set_count(std::max<uint64_t>(evidence.run().count(), 1));
    crash.record.set_is_on_board(true);
    crash.is_gpu_fault = evidence.gpu_faulted();
    crash.signature = evidence.signature();
    crash.sequence = evidence.sequence();
  }

  const Workspace& workspace_;
  const faults::SourceFinder sources_;
  const SymbolStore symbols_;
  faults::HostFrames frames_{sources_, symbols_};
  std::map<std::string, std::unique_ptr<AgentClient>> agents_;
  std::vector<std::string> unreached_;
  // By id.
  std::map<std::string, KnownCrash> crashes_;
};

absl::Status NoSuchCrash(const std::string& id) {
  return absl::NotFoundError(Printable("there is no crash " + id +
                                       "\n`jdbg crashes` lists them. Add -t for another board."));
}

}  // namespace

std::vector<std::string> BoardsToAsk(const Workspace& workspace) {
  if (!workspace.ChosenTarget().empty()) return workspace.ChosenTargets();
  std::vector<std::string> names = workspace.targets().Names();
  // Only if it has been used, or asking would start an agent here.
  if (IsFolder(workspace.home / kLocalTarget)) names.emplace_back(kLocalTarget);
  return names;
}

absl::StatusOr<int> SaveCrashes(const Workspace& workspace, const std::string& target) {
  CrashStores stores(workspace);
  RETURN_IF_ERROR(stores.AddBoards({target}));
  return stores.FetchAll();
}

absl::StatusOr<v1::CrashReport> ListCrashes(const Workspace& workspace) {
  CrashStores stores(workspace);
  RETURN_IF_ERROR(stores.AddBoards(BoardsToAsk(workspace)));
  return stores.Group();
}

absl::StatusOr<v1::CrashReport> RemoveCrashes(const Workspace& workspace,
                                              const std::vector<std::string>& ids) {
  CrashStores stores(workspace);
  RETURN_IF_ERROR(stores.AddBoards(BoardsToAsk(workspace)));
  for (const std::string& id : ids) {
    if (!stores.Has(id)) return NoSuchCrash(id);
  }
  const auto is_named = [&](const v1::CrashReport::Record& record) {
    return ids.empty() || std::ranges::count(ids, record.id()) > 0;
  };
  v1::CrashReport removed;
  const v1::CrashReport all = stores.Group();
  *removed.mutable_unreached_targets() = all.unreached_targets();
  for (const v1::CrashReport::Group& group : all.groups()) {
    if (std::ranges::none_of(group.records(), is_named)) continue;
    for (const v1::CrashReport::Record& record : group.records())
      RETURN_IF_ERROR(stores.Remove(record));
    *removed.add_groups() = group;
  }
  return removed;
}

bool IsCrashId(const std::string& text) { return RE2::FullMatch(text, "[0-9a-f]{8}"); }

absl::StatusOr<Path> FetchCrash(const Workspace& workspace, const std::string& id) {
  CrashStores stores(workspace);
  if (!stores.Has(id)) RETURN_IF_ERROR(stores.AddBoards(BoardsToAsk(workspace)));
  if (id.empty()) {
    const v1::CrashReport report = stores.Group();
    if (report.groups().empty())
      return absl::NotFoundError(
          "no crash is recorded\nName a dump or a bundle, or add -t for another board.");
    workspace.job.Tell("the latest crash is " + report.groups(0).id());
    return stores.Fetch(report.groups(0).id());
  }
  if (!stores.Has(id) && workspace.named_target.empty()) {
    std::vector<std::string> others = workspace.targets().Names();
    for (const std::string& asked : BoardsToAsk(workspace)) std::erase(others, asked);
    RETURN_IF_ERROR(stores.AddBoards(others));
  }
  return stores.Has(id) ? stores.Fetch(id) : NoSuchCrash(id);
}

}  // namespace jdbg::ops

#include "client/lib/deploy/deployer.h"

#include <fcntl.h>

#include <algorithm>
#include <future>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "client/lib/deploy/patcher.h"
#include "client/lib/deploy/stripper.h"
#include "proto/fields.h"
#include "proto/manifest.h"
#include "proto/protocol.h"

namespace jdbg {
namespace {

using Findings = absl::StatusOr<std::vector<v1::Finding>>;

// Asking for a smaller file's signature would take longer than sending the file.
constexpr uint64_t kMinSignedBytes = uint64_t{128} << 10;

// A deploy works without them, so a failure is only a warning.
void KeepSymbols(const std::vector<Path>& builds, const SymbolStore& store,
                 const Path& project_root, const Job& job) {
  absl::Status status;
  for (const Path& build : builds) {
    if (!job.is_cancelled()) status.Update(store.Add(build, project_root));
  }
  if (!status.ok()) job.Warn(status.message());
}

// One Files.Deploy call.
class Transfer {
 public:
  Transfer(AgentClient& agent, const FileSet& files, const DeployOptions& options, bool is_retry)
      : agent_(agent), files_(files), options_(options), is_retry_(is_retry) {}

  absl::StatusOr<v1::DeployReport> Run() {
    ASSIGN_OR_RETURN(call_, agent_.StartDeploy());
    if (files_.is_familiar()) RETURN_IF_ERROR(Ask(MakeCheck()));
    std::future<Findings> findings;
    if (!response_.has_done()) {
      findings = std::async(std::launch::async, &Transfer::RunPreflight, this);
      RETURN_IF_ERROR(Ask(MakeManifest()));
    }
    if (!response_.has_done()) {
      RETURN_IF_ERROR(Judge(findings.get()));
      RETURN_IF_ERROR(SendNeeded());
    }

    // The call's end is not waited for. It would take a round trip, and tell nothing.
    report_.set_target(agent_.target().name());
    report_.set_folder(response_.done().folder());
    report_.set_deploy(Printable(response_.done().deploy()));
    report_.set_build(response_.done().build());
    if (options_.purpose == v1::Manifest::PURPOSE_PROGRAMS)
      *report_.mutable_notes() = response_.done().notes();
    for (const std::string& note : report_.notes()) options_.job.Warn(note);
    report_.set_files_removed(response_.done().removed());
    for (const auto& [path, item] : files_.items()) {
      if (item.entry.kind() == v1::FileEntry::KIND_FILE) report_.set_files(report_.files() + 1);
      if (IsProgram(item.entry)) report_.add_programs(path);
    }
    return std::move(report_);
  }

 private:
  struct Job {
    const FileSet::Item* item;
    v1::DeployResponse::Needed::File needed;
    std::optional<Path> base_copy;
    std::optional<v1::Signature> signature;
  };

  absl::Status WhyOver() {
    RETURN_IF_ERROR(call_->Finish());
    return absl::InternalError("the agent ended the deploy without saying why");
  }
  absl::Status Write(const v1::DeployRequest& request) {
    return call_->Write(request) ? absl::OkStatus() : WhyOver();
  }
  absl::Status Read() { return call_->Read(response_) ? absl::OkStatus() : WhyOver(); }
  absl::Status Ask(const v1::DeployRequest& request) {
    RETURN_IF_ERROR(Write(request));
    return Read();
  }

  v1::Manifest MakeHeader() const {
    v1::Manifest header;
    header.set_deploy(options_.name);
    *header.mutable_checkout() = options_.checkout;
    header.set_purpose(options_.purpose);
    header.set_is_forced(options_.is_forced);
    header.set_base_folder(options_.base_folder);
    header.set_will_run(options_.will_run);
    header.set_clears_leftovers(options_.clears_leftovers);
    if (!options_.provenance.origin().empty()) {
      *header.add_provenances() = options_.provenance;
    } else if (options_.purpose == v1::Manifest::PURPOSE_PROGRAMS) {
      for (const Root& root : files_.roots()) {
        v1::Provenance& provenance = *header.add_provenances() = options_.provenance;
        provenance.set_origin(root.origin);
        provenance.set_source(root.source);
        provenance.set_stamp(files_.Stamp(root.origin));
      }
    }
    return header;
  }

  v1::DeployRequest MakeCheck() const {
    v1::DeployRequest request;
    *request.mutable_check()->mutable_header() = MakeHeader();
    *request.mutable_check()->mutable_origins() = ToField(files_.origins());
    Digest digest;
    for (const auto& [path, item] : files_.items()) AddToDigest(item.entry, digest);
    request.mutable_check()->set_digest(digest.Finish());
    return request;
  }

  v1::DeployRequest MakeManifest() {
    v1::DeployRequest request;
    v1::Manifest& manifest = *request.mutable_manifest() = MakeHeader();
    for (const auto& [path, item] : files_.items()) {
      *manifest.add_entries() = item.entry;
      listed_.push_back(&item);
    }
    return request;
  }

  Findings RunPreflight() const {
    if (!options_.preflight) return std::vector<v1::Finding>();
    return Preflight(agent_, files_, options_.checkout, options_.name, *options_.preflight);
  }

  absl::Status Judge(const Findings& findings) {
    RETURN_IF_ERROR(findings.status());
    std::string refusal;
    for (const v1::Finding& finding : *findings) {
      *report_.add_findings() = finding;
      const std::string text = absl::StrCat(finding.cause(), "\n", finding.fix());
      if (finding.severity() == v1::Finding::SEVERITY_ERROR && !options_.is_forced) {
        absl::StrAppend(&refusal, text, "\n");
      } else if (!is_retry_) {
        options_.job.Warn(text);
      }
    }
    if (refusal.empty()) return absl::OkStatus();
    return absl::FailedPreconditionError(
        refusal + "Nothing was sent. `jdbg deploy --force` sends it anyway.");
  }

  absl::StatusOr<std::vector<Job>> PlanJobs() {
    std::vector<Job> jobs;
    for (const auto& needed : response_.needed().files()) {
      if (needed.entry() >= listed_.size() ||
          needed.received() > listed_[needed.entry()]->entry.size()) {
        return absl::InternalError("the agent asked for no listed file");
      }
      Job& job = jobs.emplace_back(Job{listed_[needed.entry()], needed});
      if (is_retry_) job.needed.clear_base();
      const v1::Base& base = job.needed.base();
      if (base.digest() == job.item->entry.digest()) continue;
      job.base_copy = options_.symbols.FindCopy(base.build_id(), base.size());
      const uint64_t left = job.item->entry.size() - needed.received();
      if (job.base_copy || std::min(left, base.size()) < kMinSignedBytes) continue;
      job.signature.emplace();
      v1::DeployRequest request;
      request.set_sign(jobs.size() - 1);
      RETURN_IF_ERROR(Write(request));
    }
    for (Job& job : jobs) {
      if (!job.signature) continue;
      RETURN_IF_ERROR(Read());
      job.signature = std::move(*response_.mutable_signature());
      report_.set_bytes_on_link(report_.bytes_on_link() + job.signature->ByteSizeLong());
    }
    return jobs;
  }

  absl::Status SendNeeded() {
    ASSIGN_OR_RETURN(std::vector<Job> jobs, PlanJobs());
    uint64_t total = 0;
    for (const Job& job : jobs) {
      report_.set_bytes_sent(report_.bytes_sent() + job.item->entry.size());
      total += job.item->entry.size() - job.needed.received();
    }
    report_.set_files_sent(jobs.size());
    uint64_t sent = 0;
    PieceWriter out([&](const v1::DeployRequest& request, uint64_t covered) {
      while (sent - response_.taken() > kContentWindowBytes) RETURN_IF_ERROR(Read());
      sent += request.ByteSizeLong();
      if (options_.shows_progress) options_.job.progress()(covered, total);
      return Write(request);
    });
    for (Job& job : jobs) RETURN_IF_ERROR(SendFile(job, out));
    RETURN_IF_ERROR(out.Flush());
    v1::DeployRequest commit;
    commit.mutable_commit();
    RETURN_IF_ERROR(Ask(commit));
    while (!response_.has_done()) RETURN_IF_ERROR(Read());
    report_.set_bytes_on_link(report_.bytes_on_link() + sent);
    if (options_.shows_progress) options_.job.progress()(total, total);
    return absl::OkStatus();
  }

  absl::Status SendFile(Job& job, PieceWriter& out) {
    const uint64_t begin = job.needed.received();
    const uint64_t end = job.item->entry.size();
    if (begin == end) return absl::OkStatus();
    if (job.needed.base().digest() == job.item->entry.digest())
      return out.AddCopy(begin, end - begin);

    const std::string& source = job.item->source;
    ASSIGN_OR_RETURN(const Fd file, OpenFile(source, O_RDONLY));
    KnownBase base{.size = job.needed.base().size()};
    if (job.base_copy) {
      ASSIGN_OR_RETURN(base.copy, OpenFile(*job.base_copy, O_RDONLY));
    }
    const uint64_t covered_before = out.covered();
    if (job.signature || job.base_copy) {
      base.signature = std::move(job.signature).value_or(v1::Signature());
      RETURN_IF_ERROR(WritePatched(file.get(), begin, end, base, out));
    } else {
      RETURN_IF_ERROR(SendWhole(file.get(), begin, end, out));
    }
    if (out.covered() - covered_before == end - begin) return absl::OkStatus();
    return absl::DataLossError(source + " changed while it was sent\nDeploy again.");
  }

  absl::Status SendWhole(int file, uint64_t begin, uint64_t end, PieceWriter& out) {
    for (; begin < end; begin += kFilePartBytes) {
      RETURN_IF_ERROR(ReadAt(file, begin, std::min<uint64_t>(end - begin, kFilePartBytes), part_));
      RETURN_IF_ERROR(out.AddBytes(part_));
    }
    return absl::OkStatus();
  }

  AgentClient& agent_;
  const FileSet& files_;
  const DeployOptions& options_;
  const bool is_retry_;
  std::unique_ptr<DeployCall> call_;
  v1::DeployResponse response_;
  // As in the manifest.
  std::vector<const FileSet::Item*> listed_;
  std::string part_;
  v1::DeployReport report_;
};

}  // namespace

DeployOptions ForScratchDeploy(DeployOptions options, const std::string& name,
                               v1::Manifest::Purpose purpose) {
  options.name = name;
  options.purpose = purpose;
  options.checkout.set_shares(false);
  options.provenance.Clear();
  options.will_run = false;
  return options;
}

absl::StatusOr<PreparedFiles> PrepareFiles(const std::vector<Root>& roots,
                                           const DeployOptions& options) {
  ASSIGN_OR_RETURN(FileSet files, FileSet::Read(roots, options.digest_cache, options.job));
  if (options.strips) RETURN_IF_ERROR(Strip(options.symbols, options.job, files));
  std::vector<Path> builds;
  for (const auto& [path, item] : files.items()) {
    if (!item.entry.build_id().empty()) builds.emplace_back(item.original);
  }
  return PreparedFiles{std::move(files),
                       std::async(std::launch::async, KeepSymbols, builds, options.symbols,
                                  options.project_root, options.job)};
}

absl::StatusOr<v1::DeployReport> Deploy(AgentClient& agent, const PreparedFiles& prepared,
                                        const DeployOptions& options) {
  absl::StatusOr<v1::DeployReport> report = Transfer(agent, prepared.files, options, false).Run();
  prepared.symbols_kept.wait();
  if (absl::IsDataLoss(report.status())) {
    // A file changed meanwhile, a base was not what it seemed, or a power cut spoilt a part that
    // had arrived. So this time the files are read again, and go whole.
    ASSIGN_OR_RETURN(const PreparedFiles fresh, PrepareFiles(prepared.files.roots(), options));
    report = Transfer(agent, fresh.files, options, true).Run();
  }
  if (!report.ok() || report->files_sent() > 0) options.symbols.EnforceCap();
  return report;
}

absl::StatusOr<v1::DeployReport> Deploy(AgentClient& agent, const std::vector<Root>& roots,
                                        const DeployOptions& options) {
  ASSIGN_OR_RETURN(const PreparedFiles prepared, PrepareFiles(roots, options));
  return Deploy(agent, prepared, options);
}

}  // namespace jdbg

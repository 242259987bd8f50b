#include "client/lib/faults/fault_input.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/zstd.h"
#include "client/lib/faults/bundle.h"
#include "client/lib/faults/dump_explainer.h"
#include "client/lib/faults/fault_explainer.h"
#include "client/lib/faults/host_view.h"
#include "client/lib/faults/launch_finder.h"
#include "client/lib/symbols/names.h"

namespace jdbg::faults {
namespace {

// More than any GPU has memory.
constexpr uint64_t kMaxDumpBytes = uint64_t{256} << 30;

std::string AsNote(const absl::Status& status) {
  return absl::StrReplaceAll(status.message(), {{"\n", ". "}});
}

// Fills what `fresh` lacks from what the run found.
v1::Explanation Merge(v1::Explanation fresh, const v1::Explanation& stored) {
  if (fresh.fault().instruction().empty() && !stored.fault().instruction().empty()) {
    *fresh.mutable_fault() = stored.fault();
    fresh.clear_notes();
  }
  if (stored.fault().has_source() &&
      (!fresh.fault().has_source() || fresh.fault().source().changed_after_build())) {
    *fresh.mutable_fault()->mutable_source() = stored.fault().source();
  }
  for (int i = 0; i < std::min(fresh.thread_groups_size(), stored.thread_groups_size()); ++i) {
    const std::string& line = stored.thread_groups(i).source_line();
    if (!line.empty()) fresh.mutable_thread_groups(i)->set_source_line(line);
  }
  if (!fresh.has_fault() && stored.has_fault()) *fresh.mutable_fault() = stored.fault();
  *fresh.mutable_findings() = stored.findings();
  *fresh.mutable_refused_launches() = stored.refused_launches();
  *fresh.mutable_cpu_threads() = stored.cpu_threads();
  if (stored.has_cpu_crash()) *fresh.mutable_cpu_crash() = stored.cpu_crash();
  return fresh;
}

// The run's own machine had the symbols and the source of that time.
bool HasLaunchLines(const v1::Explanation& explanation) {
  return std::ranges::any_of(ListLaunches(explanation), &v1::HostLaunch::has_location);
}

void CopyLaunches(const v1::Explanation& stored, v1::Explanation& explanation) {
  *explanation.mutable_kernels() = stored.kernels();
  *explanation.mutable_launches_in_flight() = stored.launches_in_flight();
  if (stored.fault().has_launch())
    *explanation.mutable_fault()->mutable_launch() = stored.fault().launch();
  if (stored.fault().has_allocation())
    *explanation.mutable_fault()->mutable_allocation() = stored.fault().allocation();
}

}  // namespace

absl::StatusOr<FaultInput> FaultInput::Open(const Path& file, const std::string& name) {
  const absl::StatusOr<Fd> opened = OpenFile(file, O_RDONLY | O_NONBLOCK);
  RETURN_IF_ERROR(
      WithNextStep(opened.status(), "Check the path. Name a file on the board as :/its/path."));
  if (!IsFile(file))
    return absl::InvalidArgumentError(name + " is a folder, pipe or device\nGive a file.");
  ASSIGN_OR_RETURN(const std::string start, ReadUpTo(opened->get(), 512));
  FaultInput input;
  input.name_ = name;
  if (IsTarFile(start)) {
    BundleParts parts;
    ASSIGN_OR_RETURN(v1::Bundle bundle, ReadBundle(file, parts));
    input.AdoptBundle(std::move(bundle), parts);
  } else if (absl::StartsWith(start, kZstdMagic)) {
    RETURN_IF_ERROR(input.Unpack(file, name));
  } else {
    input.dump_ = file;
  }
  return input;
}

absl::StatusOr<FaultInput> FaultInput::Fetch(
    const std::string& name, const std::function<absl::Status(const Path&)>& copy_to) {
  ASSIGN_OR_RETURN(UnnamedFile copy, UnnamedFile::Create());
  RETURN_IF_ERROR(copy_to(copy.path()));
  ASSIGN_OR_RETURN(FaultInput input, Open(copy.path(), name));
  input.fetched_ = std::move(copy);
  return input;
}

FaultInput FaultInput::FromParts(v1::Bundle bundle, const BundleParts& parts) {
  FaultInput input;
  input.name_ = "the driver's dump";
  input.AdoptBundle(std::move(bundle), parts);
  return input;
}

absl::Status FaultInput::Unpack(const Path& compressed, const std::string& name) {
  ASSIGN_OR_RETURN(UnnamedFile file, UnnamedFile::Create());
  const absl::Status status = DecompressFile(compressed, file.path(), kMaxDumpBytes);
  if (!status.ok()) {
    return {
        status.code(),
        absl::StrReplaceAll(status.message(), {{compressed.native(), name},
                                               {file.path().native(), "to the temporary folder"}})};
  }
  dump_ = unpacked_.emplace(std::move(file)).path();
  return absl::OkStatus();
}

absl::StatusOr<recorder::Reader> ReadRecording(const Path& compressed) {
  ASSIGN_OR_RETURN(const UnnamedFile file, UnnamedFile::Create());
  RETURN_IF_ERROR(DecompressFile(compressed, file.path(), sizeof(recorder::RecordingFile)));
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file.path()));
  return recorder::Reader::Parse(bytes);
}

// A dump that is lost leaves the rest of the bundle of use.
void FaultInput::AdoptBundle(v1::Bundle bundle, const BundleParts& parts) {
  is_gpu_dump_ = !parts.Find(kBundleGpuDump).empty();
  const char* const name = is_gpu_dump_ ? kBundleGpuDump : kBundleCpuCore;
  const absl::Status unpacked =
      parts.Find(name).empty() ? absl::OkStatus() : Unpack(parts.Find(name), name);
  if (!unpacked.ok()) bundle.add_notes(AsNote(unpacked));
  is_gpu_dump_ &= unpacked.ok();
  if (const Path file = parts.Find(kBundleRecording); !file.empty()) {
    if (absl::StatusOr<recorder::Reader> recording = ReadRecording(file); recording.ok()) {
      recording_ = *std::move(recording);
    } else {
      bundle.add_notes("The recording of the launches is damaged.");
    }
  }
  bundle_ = std::move(bundle);
}

absl::StatusOr<std::unique_ptr<DumpState>> FaultInput::OpenGpuDump() const {
  if (!is_gpu_dump_)
    return absl::NotFoundError(name_ + " has no GPU dump\nSee what it has with `jdbg explain`.");
  ASSIGN_OR_RETURN(Fd file, OpenFile(dump_, O_RDONLY));
  const auto read = [fd = std::make_shared<Fd>(std::move(file))](uint64_t offset, uint64_t size) {
    std::string bytes(size, '\0');
    bytes.resize(
        std::max<ssize_t>(0, pread(fd->get(), bytes.data(), size, static_cast<off_t>(offset))));
    return bytes;
  };
  absl::StatusOr<DumpFile> dump = DumpFile::Open(read, std::filesystem::file_size(dump_));
  if (!dump.ok())
    return absl::Status(dump.status().code(), absl::StrCat(name_, " is ", dump.status().message()));
  std::vector<v1::AddressRange> mapped;
  if (bundle_) mapped.assign(bundle_->mapped().begin(), bundle_->mapped().end());
  return std::make_unique<DumpState>(
      *std::move(dump), std::move(mapped),
      recording_ ? recording_->LiveMemory() : std::vector<v1::AddressRange>());
}

absl::StatusOr<v1::Explanation> FaultInput::Explain(SourceFinder sources,
                                                    const SymbolStore& symbols) const {
  const absl::StatusOr<std::unique_ptr<DumpState>> dump = OpenGpuDump();
  if (!bundle_) {
    RETURN_IF_ERROR(dump.status());
    return ExplainDump(**dump, sources);
  }
  const v1::Explanation& stored = bundle_->explanation();
  for (const std::string& build_id : bundle_->build_ids()) {
    if (const std::optional<v1::SymbolRecord> record = symbols.Find(build_id)) {
      sources.AddLikelyRoot(record->project_root().empty() ? Path(record->path()).parent_path()
                                                           : Path(record->project_root()));
    }
  }
  v1::Explanation explanation = stored;
  explanation.clear_notes();
  std::vector<std::string> arguments;
  if (dump.ok()) explanation = Merge(ExplainDump(**dump, sources, &arguments), stored);
  if (!dump.ok() && is_gpu_dump_) explanation.add_notes(AsNote(dump.status()));
  HostFrames frames(sources, symbols);
  frames.Resolve(explanation);
  if (HasLaunchLines(stored)) {
    CopyLaunches(stored, explanation);
  } else if (recording_) {
    explanation.clear_launches_in_flight();
    LaunchFinder(*recording_, {bundle_->host_memory().begin(), bundle_->host_memory().end()},
                 frames)
        .AddLaunches(arguments, explanation);
  }
  AdviseOnLines(recording_ && recording_->file().header.lacks_stacks != 0, explanation);
  *explanation.mutable_run() = stored.run();
  explanation.mutable_notes()->MergeFrom(bundle_->notes());
  return explanation;
}

}  // namespace jdbg::faults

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
#include "client/lib/symbols/names.h"

namespace jdbg::faults {
namespace {

// More than any GPU has memory.
constexpr uint64_t kMaxDumpBytes = uint64_t{256} << 30;

std::string AsNote(const absl::Status& status) {
  return absl::StrReplaceAll(status.message(), {{"\n", ". "}});
}

// Adds lines to the frames that lack them.
v1::CpuCrash Symbolize(v1::CpuCrash crash, const SourceFinder& sources,
                       const SymbolStore& symbols) {
  google::protobuf::RepeatedPtrField<v1::Frame> raw;
  raw.Swap(crash.mutable_frames());
  for (v1::Frame& frame : raw) {
    frame.set_function(Demangle(frame.function()));
    for (const v1::Frame& found :
         frame.has_location() ? std::vector{frame} : symbols.Symbolize(frame)) {
      *crash.add_frames() = found;
    }
  }
  for (const v1::Frame& frame : crash.frames()) {
    if (!frame.has_location() || IsHelper(frame) || crash.has_source()) continue;
    const v1::SymbolRecord record = symbols.Find(frame.build_id()).value_or(v1::SymbolRecord());
    const auto excerpt = sources.Excerpt(frame.location(), {.modified = record.built()});
    if (excerpt || !crash.has_location()) *crash.mutable_location() = frame.location();
    if (excerpt) *crash.mutable_source() = *excerpt;
  }
  return crash;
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
  return fresh;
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

// A dump that is lost leaves the rest of the bundle of use.
void FaultInput::AdoptBundle(v1::Bundle bundle, const BundleParts& parts) {
  is_gpu_dump_ = !parts.Find(kBundleGpuDump).empty();
  const char* const name = is_gpu_dump_ ? kBundleGpuDump : kBundleCpuCore;
  const absl::Status unpacked =
      parts.Find(name).empty() ? absl::OkStatus() : Unpack(parts.Find(name), name);
  if (!unpacked.ok()) bundle.add_notes(AsNote(unpacked));
  is_gpu_dump_ &= unpacked.ok();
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
  return std::make_unique<DumpState>(*std::move(dump), std::move(mapped));
}

absl::StatusOr<v1::Explanation> FaultInput::Explain(SourceFinder sources,
                                                    const SymbolStore& symbols) const {
  const absl::StatusOr<std::unique_ptr<DumpState>> dump = OpenGpuDump();
  if (!bundle_) {
    RETURN_IF_ERROR(dump.status());
    return ExplainDump(**dump, sources);
  }
  const v1::Explanation& stored = bundle_->explanation();
  for (const Path& root : sources.roots()) symbols.Gather(root, stored.cpu_crash());
  for (const std::string& build_id : bundle_->build_ids()) {
    if (const std::optional<v1::SymbolRecord> record = symbols.Find(build_id)) {
      sources.AddLikelyRoot(record->project_root().empty() ? Path(record->path()).parent_path()
                                                           : Path(record->project_root()));
    }
  }
  v1::Explanation explanation = stored;
  explanation.clear_notes();
  if (dump.ok()) explanation = Merge(ExplainDump(**dump, sources), stored);
  if (!dump.ok() && is_gpu_dump_) explanation.add_notes(AsNote(dump.status()));
  if (stored.has_cpu_crash()) {
    *explanation.mutable_cpu_crash() = Symbolize(stored.cpu_crash(), sources, symbols);
    const v1::CpuCrash& crash = explanation.cpu_crash();
    if (crash.signal() != 0 && !crash.frames().empty() && !crash.has_location()) {
      explanation.add_notes(
          "There are no lines for this backtrace. Build with -g, and send the build with `jdbg "
          "deploy`.");
    }
  }
  *explanation.mutable_run() = stored.run();
  explanation.mutable_notes()->MergeFrom(bundle_->notes());
  return explanation;
}

}  // namespace jdbg::faults

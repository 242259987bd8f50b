#include <cstdlib>

#include "agent/board/journal.h"
#include "agent/files/content_receiver.h"
#include "base/temp_folder.h"
#include "tests/fuzz/targets.h"

namespace jdbg::fuzz {
namespace {

const Path& Scratch() {
  static const TempFolder kFolder =
      TempFolder::Create(std::filesystem::temp_directory_path()).value();
  return kFolder.path();
}

bool ReadAsJournal(absl::string_view bytes) {
  const agent::System system(Scratch());
  const Path file = system.At(agent::kJournalFile);
  if (!MakeFolders(file.parent_path()).ok() || !ReplaceFile(file, bytes).ok()) std::abort();
  return agent::LoadJournal(system).ok();
}

std::vector<std::string> Journals() {
  return {R"({"format_version": 1, "boot_id": "b", "entries": [
{"change": {"setting": "GPU clock", "state": "pinned"}, "kind": "KIND_FILE", "path": "/sys/x", "old_value": "1", "is_volatile": true},
{"kind": "KIND_POWER_MODE", "old_value": "2", "new_value": "0"}]})"};
}

std::string OldFile() { return std::string(300, 'a') + "the old build" + std::string(300, 'z'); }
std::string NewFile() { return "new:" + OldFile() + OldFile(); }

bool ReadAsDelta(absl::string_view bytes) {
  v1::DeployRequest::Content content;
  if (!content.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return false;
  v1::FileEntry entry;
  entry.set_size(NewFile().size());
  entry.set_digest(DigestOf(NewFile()));
  const std::vector<agent::IncomingFile> files = {{&entry, Scratch() / "new", Scratch() / "old"}};
  unlink(files[0].place.c_str());
  if (!IsFile(files[0].base) && !ReplaceFile(files[0].base, OldFile()).ok()) std::abort();
  agent::ContentReceiver receiver(files);
  absl::Status status;
  for (const v1::Piece& piece : content.pieces()) {
    if (status.ok()) status = receiver.Add(piece);
  }
  if (status.ok()) status = receiver.Finish();
  // Whatever the pieces say, nothing but the right file is taken, and none grows past its size.
  const std::string made = ReadFile(files[0].place).value_or("");
  if (made.size() > entry.size() || (status.ok() && made != NewFile())) std::abort();
  return status.ok();
}

std::vector<std::string> Deltas() {
  v1::DeployRequest::Content content;
  ZstdCompressor packer;
  std::string& packed = *content.add_pieces()->mutable_packed();
  packer.Add("new:", packed);
  packer.Flush(packed);
  content.add_pieces()->mutable_copy()->set_size(OldFile().size());
  v1::Piece::Patch& patch = *content.add_pieces()->mutable_patch();
  patch.mutable_prefix()->set_size(OldFile().size());
  patch.set_frame(PatchPacker().Pack(OldFile(), OldFile()));
  return {content.SerializeAsString()};
}

}  // namespace

std::vector<Target> AgentTargets() {
  return {{"journal", ReadAsJournal, Journals}, {"delta", ReadAsDelta, Deltas}};
}

}  // namespace jdbg::fuzz

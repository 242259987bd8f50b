#ifndef JDBG_RECORDER_READER_H_
#define JDBG_RECORDER_READER_H_

#include <memory>
#include <string>
#include <vector>

#include "base/files.h"
#include "jdbg/v1/faults.pb.h"
#include "recorder/format.h"

namespace jdbg::recorder {

// A recording. The program had it in its memory, so nothing in it is trusted.
class Reader {
 public:
  static absl::StatusOr<Reader> Parse(absl::string_view bytes);

  const RecordingFile& file() const { return *file_; }

  // The whole ones that were not refused, the oldest first.
  std::vector<const LaunchEntry*> Launches() const;
  std::vector<const LaunchEntry*> Nodes() const;
  std::vector<RefusalEntry> Refusals() const;

  // What was allocated before the last launch, and is not freed.
  std::vector<v1::AddressRange> LiveMemory() const;
  // The latest from before that launch that holds the address, or ends up to `slack` bytes before
  // it.
  const AllocationEntry* FindAllocation(uint64_t address, uint64_t launch,
                                        uint64_t slack = 0) const;

  // An empty one if it is unknown.
  const KernelEntry& KernelOf(const LaunchEntry& launch) const;
  // Mangled.
  std::string NameOf(const LaunchEntry& launch) const;
  static absl::string_view ArgumentsOf(const LaunchEntry& launch);

  // From the innermost. Native ones have no names or lines yet.
  std::vector<v1::Frame> Frames(StackId stack) const;
  // All but its arguments, and with the kernel's name still mangled.
  v1::HostLaunch Describe(const LaunchEntry& launch) const;

 private:
  std::string Text(uint32_t index) const;
  std::vector<v1::Frame> Chain(uint32_t index, bool is_python) const;

  std::shared_ptr<const RecordingFile> file_;
};

// From "FUNCTION PATH".
v1::Frame MakePythonFrame(absl::string_view text, uint32_t line);

// Whether it is native code of Python itself.
bool IsInterpreter(const v1::Frame& frame);
// Puts Python's frames in place of its interpreter's own.
std::vector<v1::Frame> MergePythonFrames(std::vector<v1::Frame> native,
                                         const std::vector<v1::Frame>& python);

// Whether this program, library or Python file comes from NVIDIA, the system or a package.
bool IsThirdParty(absl::string_view path);
// Whether that is certain from its name. Users install their own code among packages too.
bool IsKnownLibrary(absl::string_view path);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_READER_H_

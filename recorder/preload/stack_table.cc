#include "recorder/preload/stack_table.h"

#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "recorder/preload/host_process.h"
#include "recorder/preload/loaded_module.h"
#include "recorder/preload/python_frames.h"

namespace jdbg::recorder {

uint32_t StackTable::AddText(RecordingFile& file, const char* text) {
  const size_t size = std::strlen(text);
  uint64_t hash = 0;
  for (size_t i = 0; i < size; ++i) hash = Mix(hash, text[i]);
  for (;; ++hash) {
    uint32_t& index = texts_[hash % texts_.size()];
    if (index != 0 && std::strcmp(&file.text[index], text) == 0) return index;
    if (index != 0) continue;
    if (text_bytes_ + size + 2 > file.text.size() || text_count_ == texts_.size() / 2) {
      file.header.lacks_stacks = 1;
      return 0;
    }
    ++text_count_;
    index = text_bytes_ + 1;
    text_bytes_ = index + size;
    std::memcpy(&file.text[index], text, size + 1);
    return index;
  }
}

uint32_t StackTable::AddChain(RecordingFile& file, size_t count) {
  uint32_t caller = 0;
  while (count-- > 0) {
    FrameEntry frame = chain_[count];
    frame.caller = caller;
    uint64_t hash = Mix(Mix(frame.caller, uint64_t{frame.text} << 32), frame.place);
    while ((caller = frames_[hash % frames_.size()]) != 0 &&
           std::memcmp(&file.frames[caller], &frame, sizeof frame) != 0)
      ++hash;
    if (caller != 0) continue;
    if (frame_count_ + 1 == kMaxFrames) {
      file.header.lacks_stacks = 1;
      return 0;
    }
    caller = frames_[hash % frames_.size()] = ++frame_count_;
    file.frames[caller] = frame;
  }
  return caller;
}

FrameEntry StackTable::DescribeCall(RecordingFile& file, uintptr_t return_address) {
  constexpr size_t kMaxIdBytes = 64;
  constexpr std::string_view kDigits = "0123456789abcdef";
  // The return address may be on the next line.
  const uintptr_t pc = return_address - 1;
  const LoadedModule module = FindModule(pc);
  if (module.path == nullptr) return {};
  size_t size = 0;
  for (const uint8_t byte : module.build_id) {
    if (size == 2 * kMaxIdBytes) break;
    line_[size++] = kDigits[byte >> 4];
    line_[size++] = kDigits[byte & 15];
  }
  line_[size++] = ' ';
  const size_t room = line_.size() - size;
  std::snprintf(&line_[size], room, "%s", module.path);
  if (*module.path == '\0') {
    const ssize_t length = readlink("/proc/self/exe", &line_[size], room - 1);
    if (length > 0) line_[size + length] = '\0';
  }
  return {.text = AddText(file, line_.data()), .place = static_cast<uint32_t>(pc - module.bias)};
}

uint32_t StackTable::AddNativeStack(RecordingFile& file) {
  if (unload_count_ != UnloadCount()) {
    unload_count_ = UnloadCount();
    walker_.Forget();
  }
  const auto [addresses, id] = walker_.Walk();
  if (addresses.empty()) return id;
  uint64_t hash = unload_count_;
  for (const uintptr_t address : addresses) hash = Mix(hash, address);
  Seen& seen = seen_[hash % seen_.size()];
  if (seen.hash == hash) return id = seen.frame;
  size_t count = 0;
  for (const uintptr_t address : addresses) {
    if (!IsOwnAddress(reinterpret_cast<void*>(address)))  // NOLINT
      chain_[count++] = DescribeCall(file, address);
  }
  seen = {hash, AddChain(file, count)};
  return id = seen.frame;
}

uint32_t StackTable::AddPythonStack(RecordingFile& file) {
  uint64_t hash = 0;
  size_t count = 0;
  for (PythonFrames frames(false); count < kMaxDepth && frames.Next(); ++count)
    hash = Mix(hash, frames.Hash());
  if (count == 0) return 0;
  Seen& seen = seen_[hash % seen_.size()];
  if (seen.hash == hash) return seen.frame;
  count = 0;
  for (PythonFrames frames(false); count < kMaxDepth && frames.Next(); ++count) {
    frames.Describe(line_);
    chain_[count] = {.text = AddText(file, line_.data()), .place = frames.Line()};
  }
  seen = {hash, AddChain(file, count)};
  return seen.frame;
}

StackId StackTable::AddOwnStack(RecordingFile& file) {
  return {AddNativeStack(file), AddPythonStack(file)};
}

}  // namespace jdbg::recorder

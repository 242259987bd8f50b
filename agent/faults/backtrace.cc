#include "agent/faults/backtrace.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <re2/re2.h>

#include <memory>
#include <set>

#include <map>
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/faults/memory_map.h"
#include "base/bytes.h"
#include "base/files.h"
#include "base/text.h"
#include "proto/manifest.h"

namespace jdbg::agent {
namespace {

constexpr size_t kMaxFrames = 256;

using Process = std::unique_ptr<Dwfl, void (*)(Dwfl*)>;

Process OpenProcess(pid_t pid) {
  // The standard search for separate debug files could ask a server.
  static constexpr Dwfl_Callbacks kCallbacks = {
      .find_elf = dwfl_linux_proc_find_elf,
      .find_debuginfo = [](auto... /*arguments*/) { return -1; }};
  Process process(dwfl_begin(&kCallbacks), dwfl_end);
  dwfl_linux_proc_report(process.get(), pid);
  dwfl_report_end(process.get(), nullptr, nullptr);
  return process;
}

// Also gives what was added to the file's addresses when it was loaded.
std::string BuildIdOf(Dwfl_Module* module, Dwarf_Addr& bias) {
  const unsigned char* bytes = nullptr;
  GElf_Addr place = 0;
  if (dwfl_module_getelf(module, &bias) == nullptr) return "";
  const int size = dwfl_module_build_id(module, &bytes, &place);
  return size <= 0 ? ""
                   : absl::BytesToHexString(
                         {reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
}

// Of the files that have been replaced since they were loaded. Their first pages are still there.
std::set<std::string> BuildIdsInMemory(pid_t pid) {
  constexpr size_t kPageBytes = 4096;
  // A note: the sizes of its name and content, its type, "GNU", and the id.
  static const LazyRE2 kNote = {
      R"((?s)\x04\x00\x00\x00([\x08-\x40])\x00\x00\x00\x03\x00\x00\x00GNU\x00(.*))", RE2::Latin1};
  const Fd memory = OpenFile(absl::StrCat("/proc/", pid, "/mem"), O_RDONLY).value_or(Fd());
  std::set<std::string> ids;
  std::string page;
  for (const Mapping& mapping : ReadMemoryMap(pid)) {
    if (mapping.offset != 0 || !mapping.name.ends_with(" (deleted)") ||
        mapping.access.back() != 'p' ||
        !ReadAt(memory.get(), mapping.start, kPageBytes, page).ok() || !page.starts_with(ELFMAG))
      continue;
    std::string size;
    std::string rest;
    if (RE2::PartialMatch(page, *kNote, &size, &rest))
      ids.insert(absl::BytesToHexString(rest.substr(0, size[0])));
  }
  return ids;
}

v1::Frame DescribeFrame(Dwfl* process, Dwarf_Addr pc, bool is_innermost) {
  v1::Frame frame;
  frame.set_pc(Hex(pc));
  // A return address may be on the line after the call.
  if (!is_innermost) --pc;
  Dwfl_Module* const module = dwfl_addrmodule(process, pc);
  if (module == nullptr) return frame;
  Dwarf_Addr bias = 0;
  frame.set_build_id(BuildIdOf(module, bias));
  frame.set_offset(Hex(pc - bias));
  frame.set_module(Printable(
      dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr)));
  if (const char* const name = dwfl_module_addrname(module, pc))
    frame.set_function(Printable(name));
  return frame;
}

}  // namespace

struct Unwinder::State {
  static bool ReadWord(Dwfl* /*process*/, Dwarf_Addr address, Dwarf_Word* word, void* state) {
    *word = 0;
    return pread(static_cast<State*>(state)->memory.get(), word, sizeof(void*),
                 static_cast<off_t>(address)) == sizeof(void*);
  }

  static bool SetRegisters(Dwfl_Thread* handle, void* state) {
    const ThreadState& thread = static_cast<State*>(state)->thread;
    const std::vector<uint64_t> registers = thread.DwarfRegisters();
    dwfl_thread_state_register_pc(handle, thread.pc());
    return dwfl_thread_state_registers(handle, 0, registers.size(), registers.data());
  }

  static int AddFrame(Dwfl_Frame* handle, void* state) {
    State& self = *static_cast<State*>(state);
    Dwarf_Addr pc = 0;
    bool is_innermost = false;
    if (!dwfl_frame_pc(handle, &pc, &is_innermost) || self.frames.size() == kMaxFrames)
      return DWARF_CB_ABORT;
    const auto [known, is_new] = self.described.try_emplace({pc, is_innermost});
    if (is_new) known->second = DescribeFrame(self.process.get(), pc, is_innermost);
    self.frames.push_back(known->second);
    return DWARF_CB_OK;
  }

  const Process process;
  const Fd memory;
  ThreadState thread;
  std::vector<v1::Frame> frames;
  // Finding a name takes long in a large library, and most threads stand in the same places.
  std::map<std::pair<Dwarf_Addr, bool>, v1::Frame> described;
};

Unwinder::Unwinder(pid_t pid)
    : state_(new State{OpenProcess(pid),
                       OpenFile(absl::StrCat("/proc/", pid, "/mem"), O_RDONLY).value_or(Fd())}) {
  static constexpr Dwfl_Thread_Callbacks kCallbacks = {
      .next_thread = [](auto... /*arguments*/) { return pid_t{0}; },
      .get_thread =
          [](Dwfl* /*process*/, pid_t /*thread*/, void* state, void** argument) {
            *argument = state;
            return true;
          },
      .memory_read = State::ReadWord,
      .set_initial_registers = State::SetRegisters};
  dwfl_attach_state(state_->process.get(), nullptr, pid, &kCallbacks, state_.get());
}

Unwinder::~Unwinder() = default;

std::vector<v1::Frame> Unwinder::Backtrace(const ThreadState& thread) {
  state_->thread = thread;
  // A call through a bad pointer has made no frame.
  if (Read(thread.pc(), 1).empty()) {
    state_->frames.emplace_back().set_pc(Hex(thread.pc()));
    state_->thread = thread.InCaller(Load<uint64_t>(Read(thread.stack_pointer(), sizeof(void*))));
  }
  dwfl_getthread_frames(state_->process.get(), thread.thread, State::AddFrame, state_.get());
  return std::exchange(state_->frames, {});
}

std::string Unwinder::Read(uint64_t address, size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(
      0, pread(state_->memory.get(), bytes.data(), size, static_cast<off_t>(address))));
  return bytes;
}

std::vector<std::string> BuildIds(pid_t pid) {
  std::vector<std::string> ids;
  const auto add = [](Dwfl_Module* module, void** /*data*/, const char* name, Dwarf_Addr bias,
                      void* all) -> int {
    // Opening a device can have effects.
    if (absl::string_view(name).substr(0, 5) == "/dev/") return DWARF_CB_OK;
    const std::string id = BuildIdOf(module, bias);
    if (!id.empty()) static_cast<std::vector<std::string>*>(all)->push_back(id);
    return DWARF_CB_OK;
  };
  dwfl_getmodules(OpenProcess(pid).get(), add, &ids, 0);
  for (const std::string& id : BuildIdsInMemory(pid)) ids.push_back(id);
  return ids;
}

void NoteLibraries(pid_t pid, v1::RunningProcess::Access& access) {
  std::set<std::string> files;
  bool is_any_replaced = false;
  for (const Mapping& mapping : ReadMemoryMap(pid)) {
    const std::string file(absl::StripSuffix(mapping.name, " (deleted)"));
    if (!HasLibraryName(file)) continue;
    files.insert(file);
    is_any_replaced = is_any_replaced || file != mapping.name;
  }
  std::set<std::string> folders;
  for (const std::string& file : files) folders.insert(Path(file).parent_path());
  for (const std::string& folder : folders) access.add_library_folders(folder);
  if (!is_any_replaced) return;
  for (const std::string& file : files) access.add_loaded_files(file);
  for (const std::string& id : BuildIds(pid)) access.add_build_ids(id);
}

}  // namespace jdbg::agent

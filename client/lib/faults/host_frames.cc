#include "client/lib/faults/host_frames.h"

#include <re2/re2.h>

#include <algorithm>

#include "client/lib/faults/fault_explainer.h"
#include "client/lib/symbols/names.h"
#include "recorder/reader.h"

namespace jdbg::faults {
namespace {

// nvcc writes these, between the user's <<<>>> and the runtime.
bool IsLaunchStub(const v1::Frame& frame) {
  return frame.function().find("__device_stub_") != std::string::npos ||
         frame.location().file().ends_with(".stub.c");
}

bool IsRuntimeCall(const v1::Frame& frame) {
  static const LazyRE2 kCall = {R"((?:__)?cuda[A-Z]\w*|libcudart_static_\w+|__cudart\d+)"};
  return !frame.has_location() && RE2::FullMatch(BareName(frame.function()), *kCall);
}

// An inlined function's name lacks its namespace.
std::string LastName(const std::string& function) {
  const std::string bare = BareName(function);
  return bare.substr(bare.rfind(':') + 1);
}

// Where the user's own part begins. With no lines at all, that is after the runtime's calls.
int CountLibraryFrames(const Frames& frames, const std::string& kernel) {
  int start = 0;
  for (int i = 0; i < frames.size(); ++i) {
    // The stub's caller has the kernel's name and line.
    const bool is_wrapper = i > 0 && IsLaunchStub(frames[i - 1]) && !kernel.empty() &&
                            LastName(frames[i].function()) == LastName(kernel);
    if (is_wrapper || IsLaunchStub(frames[i]) || IsRuntimeCall(frames[i])) {
      start = i + 1;
    } else if (IsUsersFrame(frames[i])) {
      return i;
    }
  }
  while (start < frames.size() && recorder::IsThirdParty(frames[start].module())) ++start;
  return start == frames.size() ? 0 : start;
}

void DropStartUp(Frames& frames) {
  const auto main = std::ranges::find_if(frames, [](const v1::Frame& frame) {
    return frame.function() == "main" && !frame.is_python();
  });
  if (main != frames.end()) frames.erase(main + 1, frames.end());
}

}  // namespace

bool IsUsersFrame(const v1::Frame& frame) {
  return frame.has_location() && !IsHelper(frame) && !IsLaunchStub(frame) &&
         !(frame.is_python() && recorder::IsThirdParty(frame.location().file()));
}

void HostFrames::RestoreTailCalls(Frames& frames) const {
  // Each costs a search of the debug information.
  int searches_left = 12;
  Frames raw;
  raw.Swap(&frames);
  // The first frame has called the driver.
  v1::Frame inner;
  for (const v1::Frame& frame : raw) {
    if (!frame.has_location() && symbols_.Find(frame.build_id()) && searches_left-- > 0) {
      for (const v1::Frame& lost : symbols_.FindFramesBetween(inner, frame)) *frames.Add() = lost;
    }
    inner = *frames.Add() = frame;
  }
}

void HostFrames::Symbolize(Frames& frames) {
  Frames raw;
  raw.Swap(&frames);
  for (v1::Frame& frame : raw) {
    frame.set_function(Demangle(frame.function()));
    // Python knows only the board's copy.
    if (const auto own = frame.is_python() && IsUsersFrame(frame) ? Excerpt(frame) : std::nullopt)
      frame.mutable_location()->set_file(own->path());
    if (frame.has_location()) {
      *frames.Add() = frame;
      continue;
    }
    std::vector<v1::Frame>& found = known_[{frame.build_id() + frame.module(), frame.offset()}];
    if (found.empty() || frame.module().empty()) found = symbols_.Symbolize(frame);
    frames.Add(found.begin(), found.end());
  }
}

std::optional<v1::SourceExcerpt> HostFrames::Excerpt(const v1::Frame& frame) const {
  const v1::SymbolRecord record = symbols_.Find(frame.build_id()).value_or(v1::SymbolRecord());
  return sources_.Excerpt(frame.location(), {.modified = record.built()});
}

void HostFrames::Resolve(v1::CpuCrash& crash) {
  Symbolize(*crash.mutable_frames());
  for (const v1::Frame& frame : crash.frames()) {
    if (!IsUsersFrame(frame) || crash.has_source()) continue;
    const auto excerpt = Excerpt(frame);
    if (excerpt || !crash.has_location()) *crash.mutable_location() = frame.location();
    if (excerpt) *crash.mutable_source() = *excerpt;
  }
}

void HostFrames::ResolveCall(Frames& frames, const std::string& kernel) {
  RestoreTailCalls(frames);
  Symbolize(frames);
  frames.DeleteSubrange(0, CountLibraryFrames(frames, kernel));
  DropStartUp(frames);
}

void HostFrames::Resolve(v1::HostLaunch& launch) {
  if (launch.has_source()) return;
  launch.set_kernel(Demangle(launch.kernel()));
  Frames& frames = *launch.mutable_frames();
  RestoreTailCalls(frames);
  Symbolize(frames);
  const int count = CountLibraryFrames(frames, launch.kernel());
  launch.mutable_library_frames()->Add(frames.begin(), frames.begin() + count);
  frames.DeleteSubrange(0, count);
  DropStartUp(frames);
  ResolveCall(*launch.mutable_capture_frames(), launch.kernel());
  if (frames.empty() || !IsUsersFrame(frames[0])) return;
  *launch.mutable_location() = frames[0].location();
  if (const auto excerpt = Excerpt(frames[0])) *launch.mutable_source() = *excerpt;
}

void HostFrames::Resolve(v1::Explanation& explanation) {
  std::vector<v1::Frame> all(explanation.cpu_crash().frames().begin(),
                             explanation.cpu_crash().frames().end());
  for (const v1::CpuThreadGroup& group : explanation.cpu_threads())
    all.insert(all.end(), group.frames().begin(), group.frames().end());
  for (const Path& root : sources_.roots()) symbols_.Gather(root, all);

  if (explanation.has_cpu_crash()) Resolve(*explanation.mutable_cpu_crash());
  for (v1::RefusedLaunch& refusal : *explanation.mutable_refused_launches())
    Resolve(*refusal.mutable_launch());
  for (v1::CpuThreadGroup& group : *explanation.mutable_cpu_threads()) {
    Symbolize(*group.mutable_frames());
    const auto own = std::ranges::find_if(group.frames(), IsUsersFrame);
    if (own == group.frames().end() || !group.source_line().empty()) continue;
    *group.mutable_location() = own->location();
    group.set_source_line(sources_.Line(own->location()));
  }
  std::stable_partition(explanation.mutable_cpu_threads()->pointer_begin(),
                        explanation.mutable_cpu_threads()->pointer_end(),
                        [](const v1::CpuThreadGroup* group) { return group->has_location(); });
}

}  // namespace jdbg::faults

#ifndef JDBG_CLIENT_LIB_FAULTS_HOST_FRAMES_H_
#define JDBG_CLIENT_LIB_FAULTS_HOST_FRAMES_H_

#include <map>
#include <string>
#include <vector>

#include "client/lib/faults/source_finder.h"
#include "client/lib/symbols/symbol_store.h"

namespace jdbg::faults {

using Frames = google::protobuf::RepeatedPtrField<v1::Frame>;

// Whether it has a line, in a file that is no library's.
bool IsUsersFrame(const v1::Frame& frame);

// Gives the CPU's frames their lines, and finds the user's own among them. Each method can be
// called again on its result, with more symbols or source at hand.
class HostFrames {
 public:
  HostFrames(const SourceFinder& sources, const SymbolStore& symbols)
      : sources_(sources), symbols_(symbols) {}

  // Those that the agent has collected: a crash, the threads of a hang, and refused launches.
  void Resolve(v1::Explanation& explanation);
  void Resolve(v1::HostLaunch& launch);
  // For an allocation, a free or a capture: leaves out all that is inside the user's own call.
  void ResolveCall(Frames& frames, const std::string& kernel = "");

 private:
  void RestoreTailCalls(Frames& frames) const;
  void Symbolize(Frames& frames);
  void Resolve(v1::CpuCrash& crash);
  std::optional<v1::SourceExcerpt> Excerpt(const v1::Frame& frame) const;

  const SourceFinder& sources_;
  const SymbolStore& symbols_;
  // By build-id and offset.
  std::map<std::pair<std::string, std::string>, std::vector<v1::Frame>> known_;
};

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_HOST_FRAMES_H_

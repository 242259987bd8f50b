#ifndef JDBG_AGENT_FAULTS_RECORDER_INSTALL_H_
#define JDBG_AGENT_FAULTS_RECORDER_INSTALL_H_

// The agent carries the recorder, and puts it into a folder of each session that uses it.

#include <string>

#include "base/environment.h"
#include "base/files.h"

namespace jdbg::agent {

// Where to make that folder. Memory comes first, because recordings change all the time.
Path RecorderParent();

// Empty if the recorder can be loaded into this program, or it cannot be told.
std::string ReasonNotToRecord(const Path& program);

absl::Status InstallRecorder(const Path& folder);
// It outlasts a power cut. A process that has an earlier one keeps that.
absl::Status InstallLastingRecorder(const Path& folder);
// For a path in a process's memory map.
bool IsRecorder(const Path& file);
// What to preload.
Path RecorderPath(const Path& folder);
void PreloadRecorder(const Path& folder, Environment& environment);

}  // namespace jdbg::agent

#endif  // JDBG_AGENT_FAULTS_RECORDER_INSTALL_H_

#ifndef JDBG_RECORDER_LAUNCH_STOP_FORMAT_H_
#define JDBG_RECORDER_LAUNCH_STOP_FORMAT_H_

// Two files beside the recorder, by which a debugger has it stop before a launch.

namespace jdbg::recorder {

// "N NAME", to stop before that launch of that kernel. With zero it is each of them, and with no
// name the first launch of each kernel.
inline constexpr const char* kLaunchStopRequest = "stop-at-launch";
// The recorder writes this before it raises SIGTRAP. Its lines are the count of the kernel's
// launches, its mangled name, and the library or program that launches it.
inline constexpr const char* kLaunchStopAnswer = "stopped-at-launch";

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_LAUNCH_STOP_FORMAT_H_

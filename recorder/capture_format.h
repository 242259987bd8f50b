#ifndef JDBG_RECORDER_CAPTURE_FORMAT_H_
#define JDBG_RECORDER_CAPTURE_FORMAT_H_

// For unattended capture, these lie beside the recorder. No agent listens then: a process that
// fails starts one.

namespace jdbg::recorder {

// It is run as `jdbg-agent collect FOLDER`, with the notice on its standard input.
inline constexpr const char* kCollectorName = "jdbg-agent";
// A folder that the service can write. The driver's dump is "dump.PID" in it.
inline constexpr const char* kSpoolName = "spool";
// Lines of NAME=VALUE that make the driver dump. An @ at a value's start stands for the spool.
inline constexpr const char* kDumpVariablesName = "dump-variables";

// Recordings change all the time, so they are in memory. Their names go on with the inode of the
// spool, a dot and the usual name. Each is locked for as long as its process lives.
inline constexpr const char* kCaptureRecordings = "/dev/shm";
inline constexpr const char* kCaptureRecordingPrefix = "jdbg-capture.";

// With less free on the disk, no dump is written.
inline constexpr unsigned long long kMinFreeBytesToDump = 512 << 20;

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_CAPTURE_FORMAT_H_

#ifndef JDBG_BASE_DESKTOP_H_
#define JDBG_BASE_DESKTOP_H_

#include <string>

namespace jdbg {

// Names one boot of one machine.
inline constexpr const char* kBootIdFile = "/proc/sys/kernel/random/boot_id";

// The content of that file, without its line end.
std::string BootId();

// This machine's boot id, if this process runs on its desktop; else empty.
std::string DesktopBootId();

}  // namespace jdbg

#endif  // JDBG_BASE_DESKTOP_H_

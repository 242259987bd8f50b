#ifndef JDBG_BASE_PROBE_NAMES_H_
#define JDBG_BASE_PROBE_NAMES_H_

namespace jdbg {

// In a variant, a probed line's own code is under this second name of its file. So a breakpoint at
// the line finds only the probe's stop. jdbg shows both names as one.
inline constexpr const char* kProbedLineSuffix = ".jdbg-line";

// A probed file's text names itself by these macros, each followed by the file's position.
inline constexpr const char* kRealNameMacro = "JDBG_FILE_";
inline constexpr const char* kSecondNameMacro = "JDBG_LINE_";

}  // namespace jdbg

#endif  // JDBG_BASE_PROBE_NAMES_H_

#ifndef JDBG_RECORDER_PRELOAD_LOADED_MODULE_H_
#define JDBG_RECORDER_PRELOAD_LOADED_MODULE_H_

#include <cstdint>
#include <string_view>

namespace jdbg::recorder {

// A program or library in this process.
struct LoadedModule {
  // Null if there is none. Empty for the program.
  const char* path = nullptr;
  // What was added to its addresses.
  uintptr_t bias = 0;
  // The address of .eh_frame_hdr, or zero.
  uintptr_t unwind_index = 0;
  std::string_view build_id;
};

LoadedModule FindModule(uintptr_t pc);

// How often dlclose has been called. What is known about addresses holds only while this stays.
uint32_t UnloadCount();

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_LOADED_MODULE_H_

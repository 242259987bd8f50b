#ifndef JDBG_RECORDER_PRELOAD_MEMORY_HOOKS_H_
#define JDBG_RECORDER_PRELOAD_MEMORY_HOOKS_H_

// What is recorded around the driver's calls that allocate and free, and what `--guard` does in
// their place.

#include <cstddef>

#include "recorder/preload/hook.h"

namespace jdbg::recorder {

Result OnAllocate(const Real& real, Handle* address, size_t bytes);
Result OnAllocateAsync(const Real& real, Handle* address, size_t bytes, Handle stream);
Result OnAllocateFromPool(const Real& real, Handle* address, size_t bytes, Word pool, Word stream);
Result OnAllocateManaged(const Real& real, Handle* address, size_t bytes, uint32_t flags);
Result OnAllocateHost(const Real& real, Handle* address, size_t bytes);
Result OnAllocatePinned(const Real& real, Handle* address, size_t bytes, uint32_t flags);
Result OnAllocatePitch(const Real& real, Handle* address, size_t* pitch, size_t width,
                       size_t height, uint32_t element);
Result OnFree(const Real& real, Handle address);
Result OnFreeAsync(const Real& real, Handle address, Handle stream);

Result OnRegister(const Real& real, Handle address, size_t bytes, Word flags);
Result OnMap(const Real& real, Handle address, size_t bytes, size_t offset, uint64_t memory,
             uint64_t flags);
// The reverse of those two.
Result OnUnmap(const Real& real, Handle address, Word bytes);

// These would show the program that an allocation is guarded.
Result OnGetRange(const Real& real, Handle* start, size_t* bytes, Handle address);
Result OnGetAttribute(const Real& real, void* value, int attribute, Handle address);
Result OnGetAttributes(const Real& real, uint32_t count, const int* attributes, void* const* values,
                       Handle address);
Result OnAttach(const Real& real, Word stream, Handle address, size_t bytes, Word flags);
Result OnShare(const Real& real, Word handle, Handle address);

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_MEMORY_HOOKS_H_

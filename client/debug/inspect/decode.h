#ifndef JDBG_CLIENT_DEBUG_INSPECT_DECODE_H_
#define JDBG_CLIENT_DEBUG_INSPECT_DECODE_H_

#include <optional>
#include <vector>

#include "client/debug/inspect/types.h"
#include "client/lib/mi/record.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::debug {

// "(5,0,0)"
std::optional<Dim3> DecodeDim3(const mi::Value& value);
Dim3 DecodeDim3(const v1::Dim3& index);

// Each takes the tuple that holds the fields: a frame, a CudaFocus, the results of *stopped.
std::optional<SourceLocation> DecodeLocation(const mi::Value& value);
Frame DecodeFrame(const mi::Value& frame);
std::vector<Frame> DecodeStack(const mi::Value& results);
std::optional<GpuThread> DecodeGpuThread(const mi::Value& focus);
Stop DecodeStop(const mi::Value& results);

// It has a line, in a file that is no library's and was not written by nvcc.
bool IsUsersFrame(const Frame& frame);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_DECODE_H_

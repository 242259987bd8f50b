#ifndef JDBG_CLIENT_DEBUG_INSPECT_ENCODER_H_
#define JDBG_CLIENT_DEBUG_INSPECT_ENCODER_H_

// Between a session's types and the API's messages.

#include <optional>
#include <string>

#include "client/debug/inspect/array_reader.h"
#include "client/debug/inspect/gpu_views.h"
#include "client/debug/inspect/inspector.h"
#include "client/debug/inspect/types.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::debug {

v1::Dim3 Encode(const Dim3& index);
v1::ThreadId Encode(const ThreadRef& thread);
v1::Variable Encode(const Variable& variable);
v1::Comparison Encode(const Comparison& comparison);
v1::ArraySummary Encode(const ReadArrayResult& read);

// What the message leaves out is taken from `focus`.
ThreadRef Decode(const v1::ThreadId& thread, const ThreadRef& focus);

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_INSPECT_ENCODER_H_

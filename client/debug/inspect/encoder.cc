#include "client/debug/inspect/encoder.h"

#include "client/debug/inspect/decode.h"

namespace jdbg::debug {
namespace {

v1::ArraySummary::Places EncodeKind(const arrays::Summary::Kind& kind, const arrays::Array& array) {
  v1::ArraySummary::Places places;
  places.set_count(kind.count);
  for (const size_t position : kind.positions) places.add_indices(array.IndexOf(position));
  return places;
}

}  // namespace

v1::Dim3 Encode(const Dim3& index) {
  v1::Dim3 message;
  message.set_x(index.x);
  message.set_y(index.y);
  message.set_z(index.z);
  return message;
}

v1::ThreadId Encode(const ThreadRef& thread) {
  v1::ThreadId message;
  if (thread.gpu) {
    v1::ThreadId::Gpu& gpu = *message.mutable_gpu();
    if (thread.kernel) gpu.set_kernel(*thread.kernel);
    *gpu.mutable_block() = Encode(thread.gpu->block);
    *gpu.mutable_thread() = Encode(thread.gpu->thread);
  } else if (thread.cpu != 0) {
    message.set_cpu(thread.cpu);
  }
  return message;
}

ThreadRef Decode(const v1::ThreadId& thread, const ThreadRef& focus) {
  if (thread.cpu() != 0) return {.cpu = static_cast<int>(thread.cpu())};
  if (!thread.has_gpu()) return focus;
  const v1::ThreadId::Gpu& gpu = thread.gpu();
  return {.gpu = GpuThread{DecodeDim3(gpu.block()), DecodeDim3(gpu.thread())},
          .kernel = gpu.has_kernel() ? static_cast<int>(gpu.kernel()) : focus.kernel};
}

v1::Variable Encode(const Variable& variable) {
  v1::Variable message;
  message.set_name(variable.name);
  message.set_type(variable.type);
  message.set_value(variable.value);
  message.set_expression(variable.expression);
  message.set_has_children(variable.has_children);
  message.set_elements(variable.elements);
  return message;
}

v1::Comparison Encode(const Comparison& comparison) {
  v1::Comparison message;
  *message.mutable_block() = Encode(comparison.block);
  for (const ThreadValue& one : comparison.values) {
    v1::Comparison::Value& value = *message.add_values();
    *value.mutable_thread() = Encode(one.thread);
    value.set_value(one.value.value_or(""));
    value.set_error(std::string(one.value.status().message()));
    value.set_is_outlier(one.is_outlier);
  }
  return message;
}

v1::ArraySummary Encode(const ReadArrayResult& read) {
  const arrays::Array& array = read.array;
  const arrays::Summary summary = arrays::Summarize(array);
  v1::ArraySummary message;
  message.mutable_shape()->Add(array.shape.begin(), array.shape.end());
  message.set_type(array.type.name());
  message.set_memory(read.memory);
  message.set_finite(summary.finite);
  message.set_least(summary.least);
  message.set_greatest(summary.greatest);
  message.set_mean(summary.mean);
  message.set_zeros(summary.zeros);
  *message.mutable_nans() = EncodeKind(summary.nans, array);
  *message.mutable_infinities() = EncodeKind(summary.infinities, array);
  return message;
}

}  // namespace jdbg::debug

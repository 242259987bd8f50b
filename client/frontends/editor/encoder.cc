#include "client/frontends/editor/encoder.h"

#include "client/debug/decode.h"
#include "client/frontends/editor/text_stream.h"

namespace jdbg::editor {
namespace {

v1::ArraySummary::Places EncodeKind(const arrays::Summary::Kind& kind, const arrays::Array& array) {
  v1::ArraySummary::Places places;
  places.set_count(kind.count);
  for (const size_t position : kind.positions) places.add_indices(array.IndexOf(position));
  return places;
}

}  // namespace

v1::Dim3 Encode(const debug::Dim3& index) {
  v1::Dim3 message;
  message.set_x(index.x);
  message.set_y(index.y);
  message.set_z(index.z);
  return message;
}

v1::ThreadId Encode(const debug::ThreadRef& thread) {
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

debug::ThreadRef Decode(const v1::ThreadId& thread, const debug::ThreadRef& focus) {
  if (thread.cpu() != 0) return {.cpu = static_cast<int>(thread.cpu())};
  if (!thread.has_gpu()) return focus;
  const v1::ThreadId::Gpu& gpu = thread.gpu();
  return {.gpu = debug::GpuThread{debug::DecodeDim3(gpu.block()), debug::DecodeDim3(gpu.thread())},
          .kernel = gpu.has_kernel() ? static_cast<int>(gpu.kernel()) : focus.kernel};
}

v1::Variable Encode(const debug::Variable& variable) {
  v1::Variable message;
  message.set_name(ValidUtf8(variable.name));
  message.set_type(ValidUtf8(variable.type));
  message.set_value(ValidUtf8(variable.value));
  message.set_expression(ValidUtf8(variable.expression));
  message.set_has_children(variable.has_children);
  message.set_elements(variable.elements);
  return message;
}

v1::Comparison Encode(const debug::Comparison& comparison) {
  v1::Comparison message;
  *message.mutable_block() = Encode(comparison.block);
  for (const debug::ThreadValue& one : comparison.values) {
    v1::Comparison::Value& value = *message.add_values();
    *value.mutable_thread() = Encode(one.thread);
    value.set_value(ValidUtf8(one.value.value_or("")));
    value.set_error(ValidUtf8(one.value.status().message()));
    value.set_is_outlier(one.is_outlier);
  }
  return message;
}

v1::ArraySummary Encode(const debug::ReadArrayResult& read) {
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

std::optional<Path> Places::Find(const std::string& build_path) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = found_.try_emplace(build_path);
  if (is_new) entry->second = map_.Find(build_path);
  return entry->second;
}

v1::CodePlace Places::Encode(const debug::SourceLocation& location) {
  const std::optional<Path> here = Find(location.file);
  v1::CodePlace place;
  place.set_file(ValidUtf8(here ? std::filesystem::absolute(*here).lexically_normal().string()
                                : location.file));
  place.set_line(location.line);
  place.set_is_here(here.has_value());
  return place;
}

}  // namespace jdbg::editor

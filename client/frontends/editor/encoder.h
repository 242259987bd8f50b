#ifndef JDBG_CLIENT_FRONTENDS_EDITOR_ENCODER_H_
#define JDBG_CLIENT_FRONTENDS_EDITOR_ENCODER_H_

// Between the debug core's types and the API's messages.

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "client/debug/debugger.h"
#include "jdbg/v1/debug.pb.h"

namespace jdbg::editor {

v1::Dim3 Encode(const debug::Dim3& index);
v1::ThreadId Encode(const debug::ThreadRef& thread);
v1::Variable Encode(const debug::Variable& variable);
v1::Comparison Encode(const debug::Comparison& comparison);
v1::ArraySummary Encode(const debug::ReadArrayResult& read);

// What the message leaves out is taken from `focus`.
debug::ThreadRef Decode(const v1::ThreadId& thread, const debug::ThreadRef& focus);

// Finds this machine's copies of files, each once. Thread-safe.
class Places {
 public:
  explicit Places(const std::vector<Path>& roots) : map_(roots) {}

  std::optional<Path> Find(const std::string& build_path);
  v1::CodePlace Encode(const debug::SourceLocation& location);
  const std::vector<Path>& roots() const { return map_.roots(); }

 private:
  std::mutex mutex_;
  const SourceMap map_;
  std::map<std::string, std::optional<Path>> found_;
};

}  // namespace jdbg::editor

#endif  // JDBG_CLIENT_FRONTENDS_EDITOR_ENCODER_H_

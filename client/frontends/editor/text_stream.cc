#include "client/frontends/editor/text_stream.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"
#include "re2/re2.h"

namespace jdbg::editor {

v1::DebugEvent OutputEvent(v1::DebugEvent::Output::Source source, absl::string_view text) {
  v1::DebugEvent event;
  event.mutable_output()->set_source(source);
  event.mutable_output()->set_text(ValidUtf8(text));
  return event;
}

void TextStream::Add(absl::string_view bytes, const std::stop_token& stop) {
  static const LazyRE2 kUnfinished = {
      R"((\r|[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$)", RE2::Latin1};
  constexpr size_t kLongestUnfinished = 3;
  absl::StrAppend(&held_, bytes);
  std::string unfinished;
  RE2::PartialMatch(held_.substr(held_.size() - std::min(held_.size(), kLongestUnfinished)),
                    *kUnfinished, &unfinished);
  Send(held_.size() - unfinished.size(), stop);
}

void TextStream::Flush(const std::stop_token& stop) { Send(held_.size(), stop); }

void TextStream::Send(size_t size, const std::stop_token& stop) {
  if (size == 0) return;
  sink_(OutputEvent(source_, absl::StrReplaceAll(held_.substr(0, size), {{"\r\n", "\n"}})), stop);
  held_.erase(0, size);
}

}  // namespace jdbg::editor

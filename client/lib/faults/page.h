#ifndef JDBG_CLIENT_LIB_FAULTS_PAGE_H_
#define JDBG_CLIENT_LIB_FAULTS_PAGE_H_

#include <string>

#include "client/lib/job/style.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::faults {

// "scatter(float*) at /src/a.cu:5, inlined"
std::string FormatFrame(const v1::Frame& frame);
// "(5,0,0)"
std::string FormatIndex(const v1::Dim3& index);
// "<<<(5,1,1), (32,1,1)>>>"
std::string FormatShape(const v1::Dim3& grid, const v1::Dim3& block);
// "/src/a.cu:5"
std::string FormatLocation(const v1::SourceLocation& location);

// The layout of an explanation as text.
class Page {
 public:
  explicit Page(const Painter& painter) : painter_(painter) {}

  std::string Take() { return std::move(text_); }
  std::string paint(Style style, const std::string& text) const { return painter_(style, text); }

  void Add(const std::string& text) { text_ += text; }
  // An empty line, unless at the top.
  void Skip() { Add(text_.empty() ? "" : "\n"); }
  void Heading(Style style, const std::string& title);
  void Line(const std::string& line) { Add("  " + line + "\n"); }
  // Nothing for an empty value.
  void Row(const char* label, const std::string& value);
  // `source` is null if this machine lacks the file.
  void AddSource(const v1::SourceLocation& location, const v1::SourceExcerpt* source);
  void AddFrames(const char* title, const google::protobuf::RepeatedPtrField<v1::Frame>& frames);

 private:
  const Painter& painter_;
  std::string text_;
};

}  // namespace jdbg::faults

#endif  // JDBG_CLIENT_LIB_FAULTS_PAGE_H_

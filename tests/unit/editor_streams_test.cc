// An editor's streams give the same result wherever their bytes are cut.

#include "client/frontends/dap/framing.h"
#include "client/frontends/editor/text_stream.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

TEST(EditorStreams, OutputKeepsCharactersAndLineEndsWhole) {
  const absl::string_view bytes = "é€😀\r\n\xff\xed\xa0\x80 50%\r\xe2\x82";
  for (size_t step = 1; step <= bytes.size(); ++step) {
    std::string text;
    editor::TextStream stream(v1::DebugEvent::Output::PROGRAM,
                              [&](const v1::DebugEvent& event, const std::stop_token& /*stop*/) {
                                text += event.output().text();
                              });
    for (size_t at = 0; at < bytes.size(); at += step) stream.Add(bytes.substr(at, step));
    stream.Flush();
    EXPECT_EQ(text, "é€😀\n\uFFFD\uFFFD\uFFFD\uFFFD 50%\r\uFFFD\uFFFD") << step;
  }
}

TEST(EditorStreams, MessagesAreFoundAroundOneThatIsTooLong) {
  const std::string bytes = dap::FrameMessage("é") +
                            dap::FrameMessage(std::string(dap::kMaxMessageBytes + 1, ' ')) +
                            "Content-Type: json\r\ncontent-length: 4\r\n\r\n\r\n\r\n";
  for (const size_t step : {size_t{1}, size_t{7}, bytes.size()}) {
    dap::MessageReader reader;
    std::vector<std::string> found;
    for (size_t at = 0; at < bytes.size(); at += step) {
      reader.Add(absl::string_view(bytes).substr(at, step));
      for (auto next = reader.Next(); !next.ok() || *next; next = reader.Next()) {
        ASSERT_FALSE(absl::IsInvalidArgument(next.status()));
        found.push_back(next.value_or("refused").value_or(""));
      }
    }
    EXPECT_THAT(found, ElementsAre("é", "refused", "\r\n\r\n"));
  }
}

TEST(EditorStreams, AHeaderWithoutEndOrLengthIsRefused) {
  for (const std::string& bytes :
       {std::string(2000, 'x'), std::string("Content-Length: -1\r\n\r\n"),
        std::string("Content-Length: 99999999999999999999\r\n\r\n")}) {
    dap::MessageReader reader;
    reader.Add(bytes);
    EXPECT_TRUE(absl::IsInvalidArgument(reader.Next().status())) << bytes;
  }
}

}  // namespace
}  // namespace jdbg::test

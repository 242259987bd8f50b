#include "client/debug/backend/replay_backend.h"

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"

namespace jdbg::debug {
namespace {

class ReplayBackend final : public Backend {
 public:
  ReplayBackend(Path log, Transcript transcript, Listener listener)
      : Backend(std::move(listener)), log_(std::move(log)), transcript_(std::move(transcript)) {
    subject_ = transcript_.subject();
    if (!transcript_.is_whole())
      listener_.post(std::bind_front(listener_.on_warning, "The log ends before its session did."));
  }

  std::string DescribePlacement() const override {
    return absl::StrCat("No debugger runs. This is a replay of ", log_.string(), "\n");
  }

  bool is_replay() const override { return true; }

  void Write(absl::string_view lines) override {
    for (const std::string& line : SplitLines(lines)) {
      if (line.ends_with("-gdb-exit")) return End();
      listener_.post([this, answer = transcript_.Answer(line)] {
        NoteKnownFailure(answer);
        listener_.on_output(v1::STREAM_DEBUGGER_OUTPUT, answer, [] {});
      });
      if (transcript_.is_stuck())
        return EndWith(
            absl::OutOfRangeError("the log ends here, while the session waits for the debugger or "
                                  "the program\nIts last lines show what for."));
    }
  }

  absl::Status ReadFile(const std::string& path,
                        const std::function<absl::Status(absl::string_view)>& consume) override {
    const absl::StatusOr<std::string> bytes =
        jdbg::ReadFile(LogAttachmentPath(log_, path + " " + transcript_.logged_token()));
    return bytes.ok() ? consume(*bytes) : absl::NotFoundError("The log does not hold that data.");
  }

  std::optional<v1::Explanation> LoggedExplanation() const override {
    const absl::StatusOr<std::string> bytes = jdbg::ReadFile(LogAttachmentPath(log_, dump_path()));
    v1::Explanation explanation;
    return bytes.ok() && explanation.ParseFromString(*bytes) ? std::optional(explanation)
                                                             : std::nullopt;
  }

  void End() override { EndWith(absl::OkStatus()); }

 private:
  void EndWith(const absl::Status& status) {
    if (!std::exchange(has_ended_, true)) listener_.post(std::bind_front(listener_.on_end, status));
  }

  const Path log_;
  Transcript transcript_;
  bool has_ended_ = false;
};

}  // namespace

absl::StatusOr<Transcript> ReadTranscript(const Path& log) {
  const absl::StatusOr<std::string> text = ReadFile(log);
  RETURN_IF_ERROR(WithNextStep(text.status(), "Give the file that JDBG_LOG named."));
  absl::StatusOr<Transcript> transcript = Transcript::Parse(*text);
  RETURN_IF_ERROR(WithContext(transcript.status(), "cannot replay " + log.string()));
  return transcript;
}

absl::StatusOr<std::unique_ptr<Backend>> StartReplayBackend(const Path& log,
                                                            Backend::Listener listener) {
  ASSIGN_OR_RETURN(Transcript transcript, ReadTranscript(log));
  return std::make_unique<ReplayBackend>(log, std::move(transcript), std::move(listener));
}

}  // namespace jdbg::debug

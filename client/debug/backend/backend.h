#ifndef JDBG_CLIENT_DEBUG_BACKEND_BACKEND_H_
#define JDBG_CLIENT_DEBUG_BACKEND_BACKEND_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "client/lib/faults/source_finder.h"
#include "client/lib/probes/variant_builder.h"
#include "client/lib/target/remote_session.h"
#include "jdbg/v1/faults.pb.h"

namespace jdbg::debug {

// What is being debugged, and with what. The log has it, for a replay.
struct Subject {
  enum class Kind { kLaunch, kChild, kAttach, kResume, kCpuDump, kGpuDump };

  std::string Serialize() const;
  static std::optional<Subject> Parse(const std::string& text);

  bool is_dump() const { return kind == Kind::kCpuDump || kind == Kind::kGpuDump; }

  Kind kind = Kind::kLaunch;
  // The process lives on after the session.
  bool is_attached = false;
  // `run` can start it again.
  bool can_restart = false;
  bool is_cuda = false;
  bool can_stop_in_kernels = false;
  // On the debugger's machine. It is removed with the session.
  Path scratch_folder;
};

// A debugger that speaks MI, and the machines around it. The defaults are for one that has no
// board. All but `program` is for the session's thread.
class Backend {
 public:
  static constexpr absl::Duration kReconnectTimeToQuit = absl::Seconds(5);

  struct Listener {
    // The only one that other threads call. It has the session's thread run the closure.
    std::function<void(std::function<void()>)> post;
    // The stream waits once too much of it is not yet acknowledged. Any thread may acknowledge.
    std::function<void(v1::Stream, const std::string&, std::function<void()> acknowledge)>
        on_output;
    std::function<void(const std::string&)> on_warning;
    // The last call. OK if the debugger quit, or was told to.
    std::function<void(const absl::Status&)> on_end;
  };

  // A build that has been deployed since the program was loaded.
  struct NewBuild {
    BoardFile file;
    // The MI requests that load it.
    std::vector<std::string> requests;
  };

  explicit Backend(Listener listener) : listener_(std::move(listener)) {}
  virtual ~Backend() = default;

  const Subject& subject() const { return subject_; }
  // For people: which debugger runs where, and why.
  virtual std::string DescribePlacement() const = 0;
  virtual bool is_replay() const { return false; }

  virtual void Write(absl::string_view lines) = 0;
  virtual void Interrupt() {}
  // Why kernels cannot be debugged, if the output has shown that since the last call.
  absl::Status TakeKnownFailure() { return std::exchange(known_failure_, absl::OkStatus()); }

  // For the program's input and terminal. Null if it has none.
  virtual RemoteSession* program() { return nullptr; }
  // On the board.
  virtual Path program_path() const { return {}; }
  // Where the relative path of a library begins.
  virtual Path program_folder() const { return {}; }
  // The start of the paths of the board's files, for a debugger on the host.
  virtual std::string root_folder() const { return ""; }

  // The files of the debugger's machine.
  virtual absl::Status ReadFile(const std::string& path,
                                const std::function<absl::Status(absl::string_view)>& consume) = 0;
  virtual absl::Status Download(const std::string& /*path*/, const Path& /*host_path*/,
                                int /*open_flag*/) {
    return absl::FailedPreconditionError("A replay has no files.");
  }
  virtual absl::Status Upload(const Path& /*host_path*/, const std::string& /*path*/) {
    return absl::OkStatus();
  }

  // The board's files: one result for each path.
  virtual absl::StatusOr<std::vector<BoardFile>> Identify(const std::vector<std::string>& paths) {
    return std::vector<BoardFile>(paths.size());
  }
  // Where the program's path led when the session began.
  virtual absl::StatusOr<BoardFile> IdentifyProgram() { return BoardFile(); }

  // These return the MI requests that load the program, and the builds that a process has loaded.
  virtual absl::StatusOr<std::vector<std::string>> PrepareProgram() {
    return std::vector<std::string>();
  }
  virtual absl::StatusOr<std::vector<std::string>> PrepareLoadedBuilds() {
    return std::vector<std::string>();
  }
  // Puts the dump at `dump_path()`.
  virtual absl::Status PrepareDump() { return absl::OkStatus(); }
  Path dump_path() const { return subject_.scratch_folder / kDumpName; }
  // Of the dump that a replayed session had opened. It is attached to the log as `dump_path()`.
  virtual std::optional<v1::Explanation> LoggedExplanation() const { return std::nullopt; }
  virtual absl::StatusOr<std::optional<NewBuild>> FindNewBuild() { return std::nullopt; }

  // Adds the fault's launch, or with no fault those in flight. False if the process has no
  // recording.
  virtual bool AddLaunch(int /*pid*/, const faults::SourceFinder& /*sources*/,
                         v1::Explanation& /*explanation*/) {
    return false;
  }
  // See SpareDisassembler.
  virtual absl::StatusOr<std::string> Disassemble(absl::string_view /*code*/,
                                                  const std::string& /*gpu*/) {
    return absl::NotFoundError("there is no board");
  }

  // Whether jdbg has built the program, with lines, and can give it a variant.
  virtual bool can_build_variant() const { return false; }
  // Any thread may call it.
  virtual absl::StatusOr<probes::Variant> BuildVariant(
      const Job& /*job*/, const std::vector<probes::Probe>& /*probes*/) {
    return absl::FailedPreconditionError("jdbg has not built the program");
  }

  // On the board. Empty if the program has no recorder.
  virtual Path recorder_folder() { return {}; }
  virtual absl::StatusOr<std::string> ReadOnBoard(const Path& /*file*/, uint64_t /*offset*/) {
    return absl::NotFoundError("there is no board");
  }
  virtual absl::Status WriteOnBoard(const Path& /*file*/, const std::string& /*text*/) {
    return absl::NotFoundError("there is no board");
  }

  virtual bool runs_script() const { return false; }

  virtual bool CatchesTermination(int /*pid*/) { return false; }
  // From now on the debugger's end is no failure, and a lost link is not waited for long.
  virtual void ExpectEnd() {}
  // Ends the debugger and the program, and waits until they are gone.
  virtual void End() = 0;

 protected:
  static constexpr const char* kDumpName = "dump";

  void NoteKnownFailure(absl::string_view output);

  const Listener listener_;
  Subject subject_;

 private:
  absl::Status known_failure_;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_BACKEND_BACKEND_H_

#include "client/lib/probes/variant_builder.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/probe_names.h"
#include "base/status.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "base/unnamed_file.h"
#include "client/lib/probes/samples.h"
#include "client/lib/project/resources.h"
#include "client/lib/target/installer.h"
#include "client/lib/target/remote_session.h"
#include "jdbg/v1/builds.pb.h"
#include "recorder/variant_format.h"

namespace jdbg::probes {
namespace {

class Builder {
 public:
  Builder(AgentClient& board, const Job& job, const BuildRecord& build,
          const std::vector<Probe>& probes, const std::string& prefix)
      : board_(board), job_(job), build_(build), probes_(probes), variant_{.prefix = prefix} {}

  absl::StatusOr<Variant> Run() {
    for (const Probe& probe : probes_) variant_.places.push_back(Place(probe));
    // Each round leaves out those that do not compile.
    while (variant_.has_any()) {
      std::vector<Path> files;
      ASSIGN_OR_RETURN(const v1::VariantResponse response, Compile(MakeRequest(files)));
      if (response.failure().empty()) {
        KeepCompiled(files, response);
        break;
      }
      if (!BlameByLine(response.diagnostics())) BlameAll(response);
    }
    for (size_t i = 0; i < probes_.size(); ++i) {
      if (variant_.places[i].ok() && probes_[i].kind != Probe::Kind::kStop)
        variant_.row_words = std::max(variant_.row_words, RowWords(probes_[i].expressions.size()));
    }
    return std::move(variant_);
  }

 private:
  absl::StatusOr<Statement> Place(const Probe& probe) {
    if (variant_.places.size() >= kMaxProbes)
      return absl::FailedPreconditionError(absl::StrCat("there are more than ", kMaxProbes));
    if (!texts_.contains(probe.file)) {
      ASSIGN_OR_RETURN(std::string text, ReadFile(probe.file));
      texts_[probe.file] = std::move(text);
    }
    return PlaceProbe(texts_[probe.file], probe);
  }

  v1::VariantRequest MakeRequest(std::vector<Path>& files) const {
    v1::VariantRequest request;
    request.set_calls_folder(build_.calls_folder);
    request.set_prelude(std::string(Prelude()));
    request.set_output_prefix(variant_.prefix);
    for (const auto& [path, text] : texts_) {
      std::vector<PlacedProbe> placed;
      for (size_t i = 0; i < probes_.size(); ++i) {
        if (probes_[i].file == path && variant_.places[i].ok())
          placed.push_back({probes_[i], i, *variant_.places[i]});
      }
      if (placed.empty()) continue;
      v1::VariantRequest::File& file = *request.add_files();
      file.set_name(path.filename());
      file.set_original(text);
      file.set_text(AddProbes(text, placed, static_cast<int>(files.size())));
      files.push_back(path);
    }
    return request;
  }

  absl::StatusOr<std::string> RunOnBoard(const std::string& request) const {
    ASSIGN_OR_RETURN(const Path agent, AgentPath(board_.target()));
    v1::StartSession start;
    *start.mutable_program() =
        Launch{.program = agent, .arguments = {"variant"}, .folder = "/"}.Process(
            board_.login_environment());
    std::string answer;
    const auto on_output = [&](v1::Stream, absl::string_view data) {
      absl::StrAppend(&answer, data);
    };
    ASSIGN_OR_RETURN(const auto session,
                     RemoteSession::Start(board_, start, {.on_output = on_output}));
    const std::stop_callback end(job_.stop_token(), [&] { session->End(); });
    for (size_t sent = 0; sent < request.size(); sent += kReadSize)
      session->Send(v1::STREAM_PROGRAM_INPUT, absl::string_view(request).substr(sent, kReadSize));
    session->CloseInput(v1::STREAM_PROGRAM_INPUT);
    ASSIGN_OR_RETURN(const ExitStatus exit, session->Wait());
    if (!exit.ok()) return absl::InternalError("the agent " + exit.Describe() + ": " + answer);
    return answer;
  }

  absl::StatusOr<std::string> RunHere(const std::string& request) const {
    ASSIGN_OR_RETURN(const Path agent, FindAgentBinary(HostArchitecture()));
    ASSIGN_OR_RETURN(const UnnamedFile file, UnnamedFile::Create());
    ASSIGN_OR_RETURN(const Fd input, OpenFile(file.path(), O_RDWR));
    if (!WriteAll(input.get(), request)) return ErrnoError("write to the temporary folder");
    lseek(input.get(), 0, SEEK_SET);
    ASSIGN_OR_RETURN(CommandResult result,
                     job_.CaptureTool({.arguments = {agent, "variant"}, .fds = {input.get()}}));
    if (!result.exit.ok())
      return absl::InternalError("the agent " + result.exit.Describe() + ": " + result.errors);
    return std::move(result.output);
  }

  absl::StatusOr<v1::VariantResponse> Compile(v1::VariantRequest request) const {
    TempFolder made;
    if (!build_.is_on_board && !board_.target().has_local()) {
      ASSIGN_OR_RETURN(made, TempFolder::Create(std::filesystem::temp_directory_path()));
      request.set_output_prefix(made.path() / "");
    }
    const std::string bytes = request.SerializeAsString();
    const absl::StatusOr<std::string> answer =
        build_.is_on_board ? RunOnBoard(bytes) : RunHere(bytes);
    RETURN_IF_ERROR(job_.CheckCancelled());
    RETURN_IF_ERROR(answer.status());
    v1::VariantResponse response;
    if (!response.ParseFromString(*answer))
      return absl::DataLossError("the agent's answer is damaged");
    if (made.path().empty() || !response.failure().empty()) return response;
    for (const Path& file : ListFolder(made.path()))
      RETURN_IF_ERROR(board_.Upload(file, variant_.prefix + file.filename().string()));
    return response;
  }

  void KeepCompiled(const std::vector<Path>& files, const v1::VariantResponse& response) {
    for (size_t i = 0; i < probes_.size(); ++i) {
      const auto position = std::ranges::find(files, probes_[i].file) - files.begin();
      if (!variant_.places[i].ok() || std::ranges::count(response.compiled_files(), position) != 0)
        continue;
      variant_.places[i] = absl::NotFoundError("the build has no GPU code of that line");
    }
  }

  static std::string Plain(absl::string_view diagnostics) {
    return Printable(
        absl::StrReplaceAll(absl::StripAsciiWhitespace(diagnostics), {{kProbedLineSuffix, ""}}));
  }

  // Returns whether an error is at any probe's line.
  bool BlameByLine(const std::string& diagnostics) {
    bool has_blamed = false;
    for (size_t i = 0; i < probes_.size(); ++i) {
      if (!variant_.places[i].ok()) continue;
      const int line = variant_.places[i]->line;
      const RE2 error(
          absl::StrCat(RE2::QuoteMeta(probes_[i].file.filename().string() + kProbedLineSuffix),
                       "[(:]", line, R"([):][\d:]* (error.*))"),
          RE2::Latin1);
      std::string words;
      if (!RE2::PartialMatch(diagnostics, error, &words)) continue;
      variant_.places[i] = absl::FailedPreconditionError("nvcc says " + Plain(words));
      has_blamed = true;
    }
    return has_blamed;
  }

  void BlameAll(const v1::VariantResponse& response) {
    constexpr size_t kMaxBytes = 1500;
    const std::string words = Plain(response.diagnostics()).substr(0, kMaxBytes);
    const bool has_struct = absl::StrContains(words, "jdbg_probes::Plain<");
    const absl::Status reason = absl::FailedPreconditionError(
        has_struct ? "a value is a struct or a vector, so name each of its fields"
                   : absl::StrCat(response.failure(), words.empty() ? "" : ":\n", words));
    // A plain stop has no values. It gets another round, unless that would change nothing.
    bool has_blamed = false;
    for (const bool spares_stops : {has_struct, false}) {
      for (size_t i = 0; i < probes_.size(); ++i) {
        if (!variant_.places[i].ok() || (spares_stops && probes_[i].kind == Probe::Kind::kStop))
          continue;
        variant_.places[i] = reason;
        has_blamed = true;
      }
      if (has_blamed) return;
    }
  }

  AgentClient& board_;
  const Job& job_;
  const BuildRecord& build_;
  const std::vector<Probe>& probes_;
  std::map<Path, std::string> texts_;
  Variant variant_;
};

}  // namespace

bool Variant::has_any() const {
  return std::ranges::any_of(places, [](const auto& place) { return place.ok(); });
}

Environment Variant::Variables(uint64_t max_samples) const {
  Environment variables = {{recorder::kVariantsVariable, prefix}};
  if (row_words != 0)
    variables[recorder::kTraceVariable] = absl::StrCat(row_words, " ", max_samples);
  return variables;
}

absl::StatusOr<Variant> BuildVariant(AgentClient& board, const Job& job, const BuildRecord& build,
                                     const std::vector<Probe>& probes, const std::string& prefix) {
  return Builder(board, job, build, probes, prefix).Run();
}

}  // namespace jdbg::probes

#include "client/lib/ci/alias_path.h"

#include <sys/utsname.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/digest.h"

namespace jdbg::ci {
namespace {

constexpr const char* kLinkScript =
#include "client/lib/ci/link_project.sh.inc"
    ;

}  // namespace

AliasPath::AliasPath(const Path& project_root) : project_root_(project_root) {
  utsname machine{};
  uname(&machine);
  id_ = absl::BytesToHexString(
            DigestOf(absl::StrCat(geteuid(), "@", machine.nodename, project_root.string())))
            .substr(0, 10);
}

std::string AliasPath::Enter(const std::string& path) const {
  return (path + "/").starts_with(project_root_.string() + "/") ? host().string() + path : path;
}

std::string AliasPath::Leave(const std::string& text) const {
  return absl::StrReplaceAll(text, {{host().string() + "/", "/"}});
}

absl::Status AliasPath::MakeOnHost() const {
  mkdir(folder().c_str(), S_IRWXU);
  const struct stat facts = Lstat(folder());
  if (!S_ISDIR(facts.st_mode) || facts.st_uid != geteuid()) {
    return absl::PermissionDeniedError("cannot create a private folder at " + folder().string() +
                                       "\nRemove what is there, or make /tmp writable.");
  }
  return ReplaceLink(host(), "/");
}

void AliasPath::RemoveFromHost() const {
  unlink(host().c_str());
  rmdir(folder().c_str());
}

absl::StatusOr<std::unique_ptr<RemoteSession>> AliasPath::MakeOnBoard(
    AgentClient& agent, const Path& deploy, uint32_t grace_seconds) const {
  const Launch script{.program = "/bin/sh",
                      .arguments = {"-c", kLinkScript, "sh", folder(), root(), deploy},
                      .folder = "/",
                      .grace_seconds = grace_seconds};
  v1::StartSession start = script.SessionSettings();
  *start.mutable_program() = script.Process(agent.login_environment());
  struct Answer {
    Wakeup is_ready;
    Wakeup has_ended;
    std::string errors;
  };
  const auto answer = std::make_shared<Answer>();
  const auto on_output = [answer](v1::Stream stream, absl::string_view data) {
    stream == v1::STREAM_PROGRAM_OUTPUT ? answer->is_ready.Raise()
                                        : absl::StrAppend(&answer->errors, data);
  };
  ASSIGN_OR_RETURN(
      auto session,
      RemoteSession::Start(agent, start, {.on_output = on_output, .on_end = [answer](const auto&) {
                                            answer->has_ended.Raise();
                                          }}));
  if (WaitReadable({answer->is_ready.fd(), answer->has_ended.fd()}) == answer->is_ready.fd())
    return session;
  RETURN_IF_ERROR(session->Wait().status());
  return absl::FailedPreconditionError(
      absl::StrCat("cannot link the tests' files on '", agent.target().name(),
                   "': ", absl::StripAsciiWhitespace(answer->errors), "\nRemove ",
                   folder().string(), " there, or make /tmp writable."));
}

}  // namespace jdbg::ci

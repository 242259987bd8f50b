#include "client/ops/capture.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/lib/target/agent_client.h"
#include "client/lib/target/board_admin.h"

namespace jdbg::ops {

absl::StatusOr<v1::CaptureReport> ListCaptures(const Transport& transport) {
  ASSIGN_OR_RETURN(const auto agent, AgentClient::Connect(transport));
  v1::ListCrashesRequest request;
  request.set_record("none");
  ASSIGN_OR_RETURN(const v1::ListCrashesResponse list, agent->ListCrashes(request));
  v1::CaptureReport report;
  *report.mutable_captures() = list.captures();
  return report;
}

absl::StatusOr<v1::Capture> EnableCapture(const Transport& transport, v1::Capture wanted) {
  // That brings the agent up to date.
  RETURN_IF_ERROR(ListCaptures(transport).status());
  BoardAdmin admin(transport);
  const char* const action = wanted.dumps() ? "enable" : "enable-without-dumps";
  if (wanted.kind() != v1::Capture::NO_SYSTEMD) {
    ASSIGN_OR_RETURN(wanted, admin.ChangeCapture("find", wanted));
  }
  return admin.ChangeCapture(action, wanted);
}

absl::StatusOr<v1::Capture> DisableCapture(const Transport& transport, const std::string& name) {
  ASSIGN_OR_RETURN(const v1::CaptureReport armed, ListCaptures(transport));
  for (const std::string& whole : {name, name + ".service"}) {
    const auto found = std::ranges::find(armed.captures(), whole, &v1::Capture::name);
    if (found != armed.captures().end())
      return BoardAdmin(transport).ChangeCapture("disable", *found);
  }
  return absl::NotFoundError(Printable(absl::StrCat("you have not enabled capture for ", name,
                                                    " on '", transport.target().name(),
                                                    "'\n`jdbg capture list` shows the names.")));
}

absl::StatusOr<v1::CaptureReport> DisableAllCaptures(const Transport& transport) {
  ASSIGN_OR_RETURN(v1::CaptureReport armed, ListCaptures(transport));
  BoardAdmin admin(transport);
  for (const v1::Capture& capture : armed.captures())
    RETURN_IF_ERROR(admin.ChangeCapture("disable", capture).status());
  return armed;
}

}  // namespace jdbg::ops

#include "agent/sessions/session_build.h"

#include "proto/fields.h"
#include "proto/manifest.h"

namespace jdbg::agent {

absl::StatusOr<std::unique_ptr<SessionBuild>> SessionBuild::Pin(DeployStore& store,
                                                                const v1::BuildPin& pin) {
  ASSIGN_OR_RETURN(Deploy* const deploy, store.Open(pin.deploy()));
  ASSIGN_OR_RETURN(const Deploy::PinHandle handle, deploy->AddPin(pin.build(), pin.program()));
  return std::unique_ptr<SessionBuild>(new SessionBuild(*deploy, handle, pin.program()));
}

absl::StatusOr<Deploy::Location> SessionBuild::Start(v1::StartSession& request) {
  const std::lock_guard lock(mutex_);
  if (!pin_) return absl::FailedPreconditionError("the session has ended");
  ASSIGN_OR_RETURN(Deploy::Location location, deploy_.Start(*pin_));
  const DeployFolder& folder = deploy_.folder();
  if (location.folder == folder.tree()) return location;
  const auto redirect = [&](v1::Process& process) {
    for (std::string& argument : *process.mutable_arguments()) {
      if (argument == folder.InTree(program_)) argument = location.folder / program_;
    }
    Environment environment = ToEnvironment(process.environment());
    RedirectSearchPaths(folder.tree(), location.folder, process.folder(), environment);
    *process.mutable_environment() = ToField(environment);
  };
  if (request.has_program()) redirect(*request.mutable_program());
  if (request.has_debugger()) redirect(*request.mutable_debugger());
  if (request.has_follow()) redirect(*request.mutable_follow()->mutable_launcher());
  return location;
}

absl::StatusOr<Path> SessionBuild::Repin(const v1::BuildPin& wanted) {
  const std::lock_guard lock(mutex_);
  if (!pin_) return absl::FailedPreconditionError("the session has ended");
  if (wanted.build() != 0) {
    ASSIGN_OR_RETURN(const Deploy::PinHandle next,
                     deploy_.AddPin(wanted.build(), wanted.program()));
    deploy_.RemovePin(*std::exchange(pin_, next));
    program_ = wanted.program();
  }
  ASSIGN_OR_RETURN(const Deploy::Location location,
                   wanted.build() != 0 ? deploy_.Start(*pin_) : deploy_.Restart(*pin_));
  return location.folder / program_;
}

void SessionBuild::SetProcess(pid_t pid) {
  const std::lock_guard lock(mutex_);
  if (pin_) deploy_.SetProcess(*pin_, pid);
}

void SessionBuild::Release() {
  const std::lock_guard lock(mutex_);
  if (pin_) deploy_.RemovePin(*pin_);
  pin_.reset();
}

}  // namespace jdbg::agent

#include "agent/probe/describe.h"

#include "agent/probe/checks.h"
#include "agent/probe/debuggers.h"
#include "agent/probe/gpu_access.h"
#include "agent/probe/gpus.h"
#include "agent/probe/identity.h"
#include "agent/probe/telemetry.h"
#include "agent/probe/tool_memory.h"
#include "proto/fields.h"

namespace jdbg::agent {
namespace {

template <typename Message>
void AddAll(const std::vector<Message>& messages,
            google::protobuf::RepeatedPtrField<Message>* field) {
  field->Add(messages.begin(), messages.end());
}

}  // namespace

v1::DescribeResponse DescribeBoard(const System& system, const v1::DescribeRequest& request) {
  const Environment environment = ToEnvironment(request.environment());
  v1::DescribeResponse response;
  // Whoever looks for what is wrong must not get an old answer.
  if (request.all_checks()) ForgetToolAnswers();
  if (request.telemetry()) *response.mutable_telemetry() = ReadTelemetry(system, environment);
  if (request.identity()) *response.mutable_identity() = Identify(system, environment);
  if (request.gpus()) AddAll(FindGpus(system, environment), response.mutable_gpus());
  if (!request.only_debugger().empty()) {
    *response.add_debuggers() = ProbeDebugger(request.only_debugger(), environment);
  } else if (request.debuggers()) {
    AddAll(FindDebuggers(system.root(), environment, request.all_debuggers()),
           response.mutable_debuggers());
  }
  if (request.debuggers()) response.set_available_memory_bytes(AvailableMemory(system));
  if (request.debug_servers()) {
    AddAll(FindDebugServers(system.root(), environment), response.mutable_debug_servers());
  }
  if (request.gpu_access() || request.all_checks()) {
    AddAll(CheckDeviceNodes(system), response.mutable_findings());
    const BackEnd back_end = CheckBackEnd(system, environment);
    *response.add_findings() = back_end.finding;
    response.set_back_end_folder(back_end.folder);
  }
  if (request.all_checks()) {
    *response.add_findings() = CheckPtraceScope(system);
    *response.add_findings() = CheckTempFolder(system, environment);
  }
  if (!request.power_mode().empty()) {
    *response.add_findings() = CheckPowerMode(system, request.power_mode());
  }
  return response;
}

}  // namespace jdbg::agent

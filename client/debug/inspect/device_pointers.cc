#include "client/debug/inspect/device_pointers.h"

#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/debug/inspect/expressions.h"
#include "client/debug/inspect/scoped_focus.h"
#include "re2/re2.h"

namespace jdbg::debug {
namespace {

// Of the answer to `whatis` or `ptype`, without qualifiers or members.
std::string TypeIn(const mi::Channel::Reply& reply) {
  std::string type = reply.printed;
  RE2::GlobalReplace(&type, R"((?s)^type =|\{.*\}|\b__restrict__|&\s*$)", "");
  RE2::GlobalReplace(&type, R"(^(?:\s*(?:const|volatile)\b)+|(?:\s*\b(?:const|volatile))+\s*$)",
                     "");
  absl::RemoveExtraAsciiWhitespace(&type);
  return type;
}

}  // namespace

bool DevicePointers::MayChange(const std::string& expression) const {
  return has_driver_ && (expression.find_first_of("*[.") != std::string::npos ||
                         absl::StrContains(expression, "->"));
}

// Until CUDA has started, all addresses can be read as the GPU's.
bool DevicePointers::HasGpu() {
  if (has_gpu_) return true;
  const ScopedFocus focus(channel_);
  return has_gpu_ = absl::StrContains(channel_.Capture("info cuda devices").value_or(""), "sm_");
}

bool DevicePointers::IsOnGpu(const std::string& address) {
  const std::vector<mi::Channel::Reply> reads =
      channel_.CallAll({mi::EvaluationRequest("*(unsigned long long *)" + address),
                        mi::EvaluationRequest("*(@global unsigned char *)" + address)});
  // Some memory is both the CPU's and the GPU's.
  const bool is_cpus = reads[0].status.ok() && reads[0].results["value"].text != "0";
  return !is_cpus && reads[1].status.ok() && HasGpu();
}

absl::StatusOr<std::string> DevicePointers::Cast(const std::string& address,
                                                 const std::string& type) {
  static const LazyRE2 kLastSize = {R"((.*?) ?\[(\d+)\])", RE2::Latin1};
  // cuda-gdb cannot say that of a pointer itself.
  if (type.ends_with('*') || absl::StrContains(type, "(*)"))
    return absl::StrCat("((typeof(*", address, "))*(@global unsigned long long *)", address, ")");
  std::string element = type;
  std::string repeats;
  for (std::string inner, size; RE2::FullMatch(element, *kLastSize, &inner, &size); element = inner)
    absl::StrAppend(&repeats, "@", size);
  for (const std::string& name : {element, WithoutScope(element)}) {
    const std::string cast = absl::StrCat("*(@global ", name, " *)");
    // Another namespace may have a type of that name. `whatis` takes no address behind a cast.
    if (absl::StrContains(channel_.Capture("whatis/r " + cast + "0").value_or(""), element))
      return absl::StrCat("(", cast, address, repeats, ")");
  }
  RETURN_IF_ERROR(channel_.CheckMaySend());
  return absl::FailedPreconditionError(
      absl::StrCat("That is in the GPU's memory, and cuda-gdb cannot name its type ", type,
                   " there.\nAsk for one of its members."));
}

absl::StatusOr<std::string> DevicePointers::Redirect(const std::string& access, bool is_step) {
  static const LazyRE2 kKeyword = {R"(^(?:struct|class|union|enum) )"};
  const bool has_side_effect = HasSideEffect(access);
  std::string address = "&(" + access + ")";
  const std::vector<mi::Channel::Reply> types = channel_.CallAll(
      {mi::ConsoleRequest("whatis/r " + access), mi::ConsoleRequest("ptype/r " + access),
       mi::ConsoleRequest("whatis " + address)});
  // With members, its own name. Else what its typedefs lead to.
  const bool has_members = absl::StrContains(types[1].printed, '{');
  std::string type = TypeIn(types[has_members ? 0 : 1]);
  RE2::Replace(&type, *kKeyword, "");
  const bool is_pointer = TypeIn(types[1]).ends_with('*');
  // In a kernel, a type says which memory it is in. And a step reads nothing but a pointer.
  if (type.empty() || absl::StrContains(type + types[2].printed, '@') || (is_step && !is_pointer) ||
      (has_side_effect && (!types[2].status.ok() || !HasGpu())))
    return access;
  std::string unchanged = access;
  if (has_side_effect) {
    const std::string kept = absl::StrCat("$_jdbg_address", ++kept_addresses_);
    RETURN_IF_ERROR(channel_.Call(mi::EvaluationRequest(kept + " = " + address)).status());
    address = kept;
    unchanged = "(*" + kept + ")";
  }
  return IsOnGpu(address) ? Cast(address, is_pointer ? "void *" : type) : unchanged;
}

absl::StatusOr<std::vector<std::string>> DevicePointers::Reach(
    const std::vector<std::string>& expressions) {
  kept_addresses_ = 0;
  std::vector<std::string> reached = expressions;
  for (std::string& expression : reached) {
    if (!MayChange(expression)) continue;
    ASSIGN_OR_RETURN(expression,
                     ReplaceAccesses(expression, std::bind_front(&DevicePointers::Redirect, this)));
  }
  return reached;
}

absl::StatusOr<std::string> DevicePointers::Reach(const std::string& expression) {
  ASSIGN_OR_RETURN(const std::vector<std::string> reached, Reach(std::vector{expression}));
  return reached.front();
}

absl::StatusOr<std::string> DevicePointers::ReachThrough(const std::string& expression) {
  if (!has_driver_ || expression.empty()) return expression;
  ASSIGN_OR_RETURN(const std::string reached, Reach(expression));
  const std::string address = "(" + reached + ")";
  if (HasSideEffect(reached) ||
      absl::StrContains(channel_.Capture("whatis " + address).value_or(""), '@') ||
      !IsOnGpu(address))
    return reached;
  return "(@global unsigned char *)" + address;
}

}  // namespace jdbg::debug

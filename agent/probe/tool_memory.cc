#include "agent/probe/tool_memory.h"

#include <map>
#include <mutex>

namespace jdbg::agent {
namespace {

struct ToolAnswers {
  static ToolAnswers& Get() {
    static auto* const answers = new ToolAnswers;
    return *answers;
  }

  std::mutex mutex;
  std::map<std::vector<std::string>, CommandResult> by_question;
};

}  // namespace

absl::StatusOr<CommandResult> AskOnce(const std::vector<std::string>& arguments,
                                      const Environment& environment) {
  const std::string search_path = ValueOf(environment, "PATH");
  std::error_code missing;
  const Path tool = std::filesystem::canonical(
      FindExecutable(arguments.front(), search_path).value_or(""), missing);
  std::vector<std::string> question = arguments;
  question.insert(question.end(), {tool, std::to_string(ModifiedNanoseconds(Lstat(tool))),
                                   search_path, ValueOf(environment, "LD_LIBRARY_PATH")});
  ToolAnswers& answers = ToolAnswers::Get();
  std::unique_lock lock(answers.mutex);
  if (const auto known = answers.by_question.find(question); known != answers.by_question.end()) {
    return known->second;
  }
  lock.unlock();
  ASSIGN_OR_RETURN(CommandResult result, RunAndCapture({.arguments = arguments,
                                                        .environment = environment,
                                                        .isolation = Isolation::kProcessGroup},
                                                       absl::Seconds(60)));
  lock.lock();
  if (result.exit.ok()) answers.by_question[question] = result;
  return result;
}

void ForgetToolAnswers() {
  ToolAnswers& answers = ToolAnswers::Get();
  const std::lock_guard lock(answers.mutex);
  answers.by_question.clear();
}

}  // namespace jdbg::agent

#ifndef JDBG_CLIENT_LIB_TARGET_LAUNCH_H_
#define JDBG_CLIENT_LIB_TARGET_LAUNCH_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/environment.h"
#include "jdbg/v1/sessions.pb.h"
#include "proto/fields.h"

namespace jdbg {

// A person may walk away from a lost link and come back; a script has nobody to come back.
inline constexpr uint32_t kInteractiveGraceSeconds = 600;
inline constexpr uint32_t kUnattendedGraceSeconds = 30;

// Gets `waiting` and `granted` while a session starts, and `restored` once it is over.
using LeaseListener = std::function<void(const v1::LeaseEvent&)>;

// How jdbg has built a program, for a variant of it.
struct BuildRecord {
  // See `CompilerRules`.
  Path calls_folder;
  bool is_on_board = false;
  bool has_gpu_lines = false;
};

// How to start a user's program on a board, with or without a debugger.
struct Launch {
  // The agent's request for this launch, but for its subject.
  v1::StartSession SessionSettings() const {
    v1::StartSession start;
    if (terminal) *start.mutable_terminal() = *terminal;
    start.set_grace_seconds(grace_seconds);
    start.set_is_test(is_test);
    start.set_provides_recorder(loads_recorder);
    if (lease) *start.mutable_lease() = *lease;
    if (pin) *start.mutable_pin() = *pin;
    return start;
  }

  // The program by itself, with `login` as the environment under its variables.
  v1::Process Process(Environment login) const {
    for (const std::string& name : unset_variables) login.erase(name);
    for (const auto& [name, value] : variables) login[name] = value;
    v1::Process process;
    for (const std::string& word : interpreter) process.add_arguments(word);
    process.add_arguments(program);
    for (const std::string& argument : arguments) process.add_arguments(argument);
    *process.mutable_environment() = ToField(login);
    process.set_folder(folder);
    return process;
  }

  Path program;
  // For a Python script: the interpreter's path on the board, and its options.
  std::vector<std::string> interpreter;
  // Set for a program that jdbg has deployed.
  std::optional<v1::BuildPin> pin;
  // Set for one that this checkout has built.
  std::optional<BuildRecord> build;
  std::vector<std::string> arguments;
  // On top of the environment of the login on the board.
  Environment variables;
  // Of the login's.
  std::set<std::string> unset_variables;
  Path folder;
  // Unset, the program gets pipes.
  std::optional<v1::TerminalSize> terminal;
  uint32_t grace_seconds = 0;
  bool is_test = false;
  // Under a debugger.
  bool loads_recorder = false;
  std::optional<v1::LeaseRequest> lease;
  LeaseListener on_lease;
};

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_TARGET_LAUNCH_H_

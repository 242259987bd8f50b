#ifndef JDBG_CLIENT_LIB_PROJECT_PROJECT_H_
#define JDBG_CLIENT_LIB_PROJECT_PROJECT_H_

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/environment.h"
#include "client/lib/project/board_options.h"

namespace jdbg {

inline constexpr std::array kProfiles = {"debug", "lineinfo", "release"};

// A path that begins so is in the folder that a build command is given in this variable.
inline constexpr absl::string_view kInBuildFolder = "$JDBG_BUILD_FOLDER/";

struct BuildSettings {
  // One of kProfiles.
  std::string profile = "debug";
  // A shell line that takes the place of CMake.
  std::string command;
  // "host" or "board". If empty, it is the host unless that lacks a tool.
  std::string place;
  bool keeps_flags = false;
  std::string preset;
  std::vector<std::string> cmake_options;
  // From the command line. See BuildOptions.
  std::vector<std::string> only;
  std::vector<std::string> defines;
  uint32_t jobs = 0;
  bool cleans = false;
  bool shows_commands = false;
  // On the board, beyond the usual ones.
  std::vector<std::string> sysroot_folders;
  // In the project. Sent for tests and for a build on the board, even if git ignores them.
  std::vector<std::string> extra_files;
};

// One way to start a program, which has a name in jdbg.toml.
struct LaunchSettings {
  std::string program;
  std::vector<std::string> arguments;
  Environment variables;
  std::string folder;
  // Scripts on the board, to be sourced first.
  std::vector<std::string> setup;
  // On the board: an interpreter or a virtual environment.
  std::string python;
  // What to debug, if the program is only its launcher.
  std::string child;
  // auto, board or host.
  std::string debugger_on = "auto";
  std::optional<double> timeout_seconds;
  // The project's, with the launch's own on top.
  BoardOptions board;
};

// A user's source tree, with the settings of its jdbg.toml.
struct Project {
  std::string name() const { return root.filename(); }
  // Whether there is anything to build, or only ready files.
  bool compiles() const { return has_cmake() || !lone_file.empty() || !build.command.empty(); }
  bool has_cmake() const { return lone_file.empty() && IsFile(root / "CMakeLists.txt"); }
  bool is_makefile() const { return !lone_file.empty() && lone_file.extension() != ".cu"; }
  // By a command or a Makefile. Nothing then tells what the build reads.
  bool is_opaque() const { return is_makefile() || !build.command.empty(); }

  Path root;
  // Set when all there is to build is this .cu file or Makefile of the root folder.
  Path lone_file;
  // These two are empty when jdbg.toml names none.
  std::string target;
  std::string deploy_name;
  BoardOptions board;
  std::vector<Path> source_roots;
  BuildSettings build;
  // What is sent beside the build's own results, as jdbg.toml has it.
  std::vector<std::string> deploy_paths;
  bool strips = false;
  // For the debugger, at the start of each session.
  std::vector<std::string> debug_commands;
  std::map<std::string, LaunchSettings> launches;
};

// The nearest folder at or above `start` that has a jdbg.toml, or a CMakeLists.txt that calls
// project(). But a jdbg.toml with a build command takes in the CMake projects below it, as a colcon
// workspace does its packages.
absl::StatusOr<std::optional<Project>> FindProject(const Path& start);

// The one that make would read there. Empty if there is none.
Path FindMakefile(const Path& folder);

// The files and folders outside its own folder that it or a source beside it names, as in
// -I../../Common.
std::vector<Path> ListNeighbours(const Path& makefile);

// The .cu files of the folder itself.
std::vector<Path> ListCudaFiles(const Path& folder);

}  // namespace jdbg

#endif  // JDBG_CLIENT_LIB_PROJECT_PROJECT_H_

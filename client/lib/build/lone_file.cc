#include "client/lib/build/lone_file.h"

#include "absl/strings/str_cat.h"

namespace jdbg {

absl::StatusOr<Path> WriteLoneProject(const Project& project) {
  const std::string name = project.lone_file.filename();
  if (name.find_first_of(";$\"\\\n") != std::string::npos) {
    return absl::InvalidArgumentError("CMake cannot build " + name +
                                      "\nRename it so that it has no ; $ \" or \\.");
  }
  const std::string text = absl::StrCat(
      "cmake_minimum_required(VERSION 3.10...3.25)\nproject(lone LANGUAGES CXX CUDA)\n",
      "add_executable(program \"../../../", name, "\")\n",
      "set_target_properties(program PROPERTIES OUTPUT_NAME \"", project.lone_file.stem().string(),
      "\")\n");
  const Path file = project.root / ".jdbg/lone" / name / "CMakeLists.txt";
  RETURN_IF_ERROR(MakeFolders(file.parent_path()));
  if (ReadFile(file).value_or("") != text) RETURN_IF_ERROR(ReplaceFile(file, text));
  return file.parent_path();
}

}  // namespace jdbg

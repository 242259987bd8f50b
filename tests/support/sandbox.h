#ifndef JDBG_TESTS_SUPPORT_SANDBOX_H_
#define JDBG_TESTS_SUPPORT_SANDBOX_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "base/temp_folder.h"
#include "tests/support/paths.h"

#define ASSERT_OK(expression) ASSERT_EQ((expression), absl::OkStatus())
#define EXPECT_OK(expression) EXPECT_EQ((expression), absl::OkStatus())

namespace jdbg::test {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// For what must happen soon. The limit only keeps a failure from hanging.
bool Eventually(const std::function<bool()>& condition, absl::Duration limit = absl::Seconds(60));

inline std::string Message(const absl::Status& status) { return std::string(status.message()); }

// A test with a folder of its own.
class Sandbox : public ::testing::Test {
 protected:
  Path At(const Path& relative) const { return root_.path() / relative; }

  // Creates the file's folders too.
  Path Write(const Path& relative, const std::string& content, mode_t mode = 0644) const;
  Path WriteScript(const Path& relative, const std::string& body) const {
    return Write(relative, "#!/bin/sh\n" + body + "\n", 0755);
  }
  std::string Read(const Path& relative) const {
    return ReadFile(At(relative)).value_or("<missing>");
  }

 private:
  TempFolder root_ = TempFolder::Create(std::filesystem::temp_directory_path()).value();
};

}  // namespace jdbg::test

#endif  // JDBG_TESTS_SUPPORT_SANDBOX_H_

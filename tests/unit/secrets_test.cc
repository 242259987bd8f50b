#include "base/secrets.h"
#include "tests/support/sandbox.h"

namespace jdbg::test {
namespace {

TEST(Secrets, AreFoundInEveryUsualFormOfUrl) {
  const Secrets secrets({});
  for (const auto& [text, hidden] : std::vector<std::pair<std::string, std::string>>{
           {"rtsp://admin:p@ss@cam/1", "rtsp://admin:***@cam/1"},
           {"https://u:ab/cd+e@h/", "https://u:***@h/"},
           {R"(https:\/\/u:pw@h)", R"(https:\/\/u:***@h)"},
           {"https://ghp_0123456789abcdefghij@h/r.git", "https://***@h/r.git"},
           {"db?user=a&password=pw&x=1", "db?user=a&password=***&x=1"},
           {"http://h:4873/@scope ssh://git@h:22/r", "http://h:4873/@scope ssh://git@h:22/r"}}) {
    EXPECT_EQ(secrets.Hide(text), hidden);
  }
}

TEST(Secrets, AreFoundInACommandLine) {
  const Environment environment = {{"MYSQL_PWD", "first\"one"}, {"PWD", "/a/folder"}};
  Secrets secrets({environment});
  secrets.AddFromWords({"env", "API_TOKEN=second1", "--password", "third11", "--api-key=fourth1",
                        "--key-file=/a/file", "sh", "-c", "X_SECRET='fifth 1' app", "--input",
                        "picture"});
  EXPECT_EQ(secrets.Hide(R"(first\"one second1 third11 fourth1 fifth 1 /a/folder /a/file picture)"),
            "*** *** *** *** *** /a/folder /a/file picture");
}

}  // namespace

}  // namespace jdbg::test

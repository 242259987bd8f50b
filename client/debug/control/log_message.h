#ifndef JDBG_CLIENT_DEBUG_CONTROL_LOG_MESSAGE_H_
#define JDBG_CLIENT_DEBUG_CONTROL_LOG_MESSAGE_H_

#include <string>
#include <vector>

namespace jdbg::debug {

// A log point's text, in which each {expression} stands for its value.
struct LogMessage {
  static LogMessage Parse(const std::string& message);

  // With a newline.
  std::string Format(const std::vector<std::string>& values) const;

  std::vector<std::string> expressions;
  // One before each, and one after the last.
  std::vector<std::string> texts;
};

}  // namespace jdbg::debug

#endif  // JDBG_CLIENT_DEBUG_CONTROL_LOG_MESSAGE_H_

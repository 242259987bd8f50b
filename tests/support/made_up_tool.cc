// A tool of a made-up board, by way of a link in its usr/sbin.

#include <iostream>

#include "tests/support/made_up_board.h"

int main(int argc, char** argv) {
  const jdbg::Path link = argv[0];
  const jdbg::test::MadeUpBoard board(link.parent_path().parent_path().parent_path());
  std::vector<std::string> arguments(argv, argv + argc);
  arguments.front() = link.filename();
  const jdbg::CommandResult result = board.RunTool(arguments);
  std::cout << result.output;
  // Any answer to nvpmodel's question, or a flag that forces it, might be a yes.
  if (!result.exit.ok() && (argc > 3 || std::cin.get() != EOF)) board.Put("rebooted", "");
  return result.exit.code;
}

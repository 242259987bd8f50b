// The program that the tests run and debug. Its first argument says what it does.

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

char greeting[] = "hello";

int Square(int value) {
  int result = value * value;  // square
  return result;               // square returns
}

int SumOfSquares() {
  int total = 0;
  for (int i = 1; i <= 3; ++i) {
    total += Square(i);  // sum
  }
  std::printf("%s %d\n", greeting, total);
  return total;
}

// Prints each argument in brackets; for $NAME, that variable.
void Show(char** words) {
  for (; *words != nullptr; ++words) {
    const char* value = **words == '$' ? std::getenv(*words + 1) : nullptr;
    std::printf("[%s]\n", value != nullptr ? value : *words);
  }
}

void Describe() {
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  char folder[4096];
  std::printf("terminal=%d size=%dx%d folder=%s\n", isatty(STDIN_FILENO), window.ws_row,
              window.ws_col, getcwd(folder, sizeof folder));
  std::fprintf(stderr, "to errors\n");
}

void Echo() {
  std::printf("listening\n");
  for (char line[256]; std::fgets(line, sizeof line, stdin) != nullptr;) {
    std::printf("heard %s", line);
  }
}

// Leaves behind a daemon that has escaped its parent, group and session.
void Daemonize() {
  if (fork() != 0) return;
  setsid();
  if (fork() != 0) _exit(0);
  std::printf("daemon %d\n", getpid());
  while (true) pause();
}

void Tick() { usleep(10000); }

void Wait() {
  // Where Yama is on, only an ancestor could attach otherwise.
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  std::printf("waiting %d\n", getpid());
  for (volatile bool forever = true; forever;) Tick();
}

int laps = 0;

void Nap(int milliseconds) { usleep(milliseconds * 1000); }

// Now and then a lap is long enough that a step over it has to be interrupted.
void RunLaps() {
  while (laps >= 0) {               // lap test
    ++laps;                         // lap start
    Nap(laps % 16 == 0 ? 600 : 3);  // lap nap
    Square(laps % 100);             // lap end
  }
}

void CleanUp(int /*signal*/) { _exit(write(STDOUT_FILENO, "cleaned up\n", 11) < 0 ? 1 : 0); }

}  // namespace

int main(int argc, char** argv) {
  setvbuf(stdout, nullptr, _IOLBF, 0);  // start
  const auto is = [&](const char* mode) { return argc > 1 && std::strcmp(argv[1], mode) == 0; };
  if (argc == 1) return SumOfSquares();
  if (is("show")) Show(argv + 2);
  if (is("describe")) Describe();
  if (is("echo")) Echo();
  if (is("laps")) RunLaps();
  if (is("crash")) std::raise(SIGSEGV);
  if (is("stubborn")) {
    std::signal(SIGTERM, SIG_IGN);
    std::signal(SIGINT, SIG_IGN);
  }
  if (is("family")) Daemonize();
  if (is("tidy")) std::signal(SIGTERM, CleanUp);
  if (is("wait") || is("tidy") || is("stubborn") || is("family")) Wait();
  return 0;
}

// Runs a command behind a slow link: its standard input and output are delayed and limited in rate.
// As ssh's ProxyCommand around `sshd -i`, it stands for a network, and opens no port.
// Usage: slow_link ROUND_TRIP_MS MEGABITS_PER_SECOND COUNT_FILE COMMAND...
// COUNT_FILE holds the bytes that have crossed so far, both ways together, as a 64-bit number.

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <iostream>
#include <mutex>
#include <thread>

#include "base/subprocess.h"

namespace jdbg::test {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

struct Link {
  Seconds delay;
  double bytes_per_second;
  std::atomic<uint64_t>* count;
};

// One direction, until its input ends.
void Carry(const Link& link, int from, Fd to) {
  constexpr size_t kPacketBytes = 16 << 10;
  // What a socket would hold for the sender.
  constexpr Seconds kQueue(0.02);
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::pair<Clock::time_point, std::string>> in_flight;
  const std::jthread deliverer([&] {
    while (true) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return !in_flight.empty(); });
      const auto [due, packet] = std::move(in_flight.front());
      in_flight.pop_front();
      lock.unlock();
      std::this_thread::sleep_until(due);
      if (packet.empty() || !WriteAll(to.get(), packet)) return;
    }
  });
  const auto ticks = [](Seconds time) { return std::chrono::duration_cast<Clock::duration>(time); };
  Clock::time_point wire_free;
  for (bool is_open = true; is_open; std::this_thread::sleep_until(wire_free - ticks(kQueue))) {
    std::string packet = ReadSome(from, kPacketBytes).value_or("");
    is_open = !packet.empty();
    *link.count += packet.size();
    wire_free = std::max(wire_free, Clock::now()) +
                ticks(Seconds(static_cast<double>(packet.size()) / link.bytes_per_second));
    const std::lock_guard lock(mutex);
    in_flight.emplace_back(wire_free + ticks(link.delay), std::move(packet));
    changed.notify_one();
  }
}

absl::Status Main(const std::vector<std::string>& arguments) {
  if (arguments.size() < 4) return absl::InvalidArgumentError("too few arguments");
  ASSIGN_OR_RETURN(const Fd counter, OpenFile(arguments[2], O_RDWR | O_CREAT));
  if (ftruncate(counter.get(), sizeof(uint64_t)) != 0) return ErrnoError("write the count");
  const Link link{
      Seconds(std::stod(arguments[0]) / 2000), std::stod(arguments[1]) * 1e6 / 8,
      static_cast<std::atomic<uint64_t>*>(
          mmap(nullptr, sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED, counter.get(), 0))};
  ASSIGN_OR_RETURN(Pipe input, MakePipe());
  ASSIGN_OR_RETURN(Pipe output, MakePipe());
  ASSIGN_OR_RETURN(
      Subprocess command,
      Subprocess::Start({.arguments = {arguments.begin() + 3, arguments.end()},
                         .fds = {input.read.get(), output.write.get(), STDERR_FILENO}}));
  input.read.Close();
  output.write.Close();
  std::thread(Carry, link, STDIN_FILENO, std::move(input.write)).detach();
  Carry(link, output.read.get(), Fd(STDOUT_FILENO));
  command.Wait();
  return absl::OkStatus();
}

}  // namespace
}  // namespace jdbg::test

int main(int argc, char** argv) {
  try {
    const absl::Status status = jdbg::test::Main({argv + 1, argv + argc});
    if (status.ok()) return 0;
    std::cerr << "slow_link: " << status.message() << "\n";
  } catch (const std::exception& error) {
    std::cerr << "slow_link: " << error.what() << "\n";
  }
  return 1;
}

#ifndef JDBG_CLIENT_LIB_REMOTE_REQUEST_CACHE_H_
#define JDBG_CLIENT_LIB_REMOTE_REQUEST_CACHE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace jdbg::remote {

// Stands between cuda-gdb and cuda-gdbserver, and answers those requests whose answer cannot have
// changed. It does no I/O, and is for one thread.
//
//   The program's headers     are fetched whole, and last as long as the program.
//   Registers and threads     last until anything could have run or been written.
//   Removing a breakpoint     waits until then too, since most are put straight back.
//   A round of symbol queries is left out if the debugger still knows none of the names.
//
// No other memory is kept, because the GPU and other processes may write to it at any time.
// CUDA's own packets are opaque, and always pass.
class RequestCache {
 public:
  struct Ends {
    // These take the payloads of packets.
    std::function<void(const std::string&)> to_debugger;
    std::function<void(const std::vector<std::string>&)> to_server;
    // Gets the paths of libraries before the debugger hears of them.
    std::function<void(const std::vector<std::string>&)> on_libraries;
  };

  // `word_bytes` is the size of the program's pointers.
  RequestCache(Ends ends, size_t word_bytes) : ends_(std::move(ends)), word_bytes_(word_bytes) {}

  void FromDebugger(const std::string& request);
  void FromServer(const std::string& reply);

 private:
  struct Range {
    uint64_t address = 0;
    uint64_t size = 0;
  };
  // What lasts as long as the program does.
  struct Program {
    Range headers;
    // In hex. Empty until fetched.
    std::string header_bytes;
    // All that the server asked for in its last round, if the debugger knew none of them.
    std::optional<std::vector<std::string>> unknown_symbols;
  };

  // These return whether they have dealt with the request.
  bool TryHeaders(const std::string& request);
  bool TryBreakpoint(const std::string& request);
  bool TrySymbols(const std::string& request);

  void Forward(const std::string& request);
  void Learn(const std::string& request, const std::string& reply);
  void LearnSymbols(const std::string& request, const std::string& reply);
  void LearnHeaders(const std::string& auxiliary_vector);

  const Ends ends_;
  const size_t word_bytes_;
  // With acknowledgements, or in non-stop mode, everything passes.
  bool is_active_ = false;

  // The request that the server is answering, after `replies_to_drop_` others.
  std::string asked_;
  size_t replies_to_drop_ = 0;
  // The debugger's read, while the headers are fetched for it.
  std::string waiting_read_;

  Program program_;
  std::map<std::string, std::string> answers_at_this_stop_;
  // Each as ",ADDRESS,KIND". Only those without a condition count.
  std::set<std::string> inserted_;
  std::set<std::string> to_remove_;
  // The round of symbol queries under way: with the server, or with us in its place.
  std::optional<std::vector<std::string>> unknown_so_far_;
  std::optional<size_t> symbols_replayed_;
  std::string library_list_;
};

}  // namespace jdbg::remote

#endif  // JDBG_CLIENT_LIB_REMOTE_REQUEST_CACHE_H_

#include "client/lib/remote/request_cache.h"

#include <elf.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/bytes.h"
#include "client/lib/remote/packets.h"

namespace jdbg::remote {
namespace {

constexpr const char* kOfferSymbols = "qSymbol::";
constexpr uint64_t kMaxHeaderBytes = 4096;

bool StartsWithAny(const std::string& text, std::initializer_list<const char*> starts) {
  return std::ranges::any_of(starts, [&](const char* start) { return text.starts_with(start); });
}

// Whether it lets no CPU thread run, writes to none, and selects no other.
bool LeavesCpuAlone(const std::string& request) {
  return StartsWithAny(request, {"m", "g", "p", "T", "Z0", "z0", "qXfer", "qSymbol", "vFile",
                                 "QPassSignals", "vCUDA", "qnv."});
}

bool LastsForTheStop(const std::string& request) { return request == "g" || request[0] == 'T'; }

bool IsError(const std::string& reply) { return reply.empty() || reply[0] == 'E'; }

bool BeginsAnotherProgram(const std::string& request, const std::string& reply) {
  static const LazyRE2 kExec = {"^T..(?:.*;)?(?:exec|v?fork):", RE2::Latin1};
  return StartsWithAny(request, {"vRun", "vAttach"}) ||
         (!LeavesCpuAlone(request) && RE2::PartialMatch(reply, *kExec));
}

std::vector<std::string> LibrariesIn(const std::string& list) {
  static const LazyRE2 kName = {R"re(<library name="([^"]+)")re", RE2::Latin1};
  std::vector<std::string> paths;
  std::string name;
  for (re2::StringPiece rest = list; RE2::FindAndConsume(&rest, *kName, &name);) {
    paths.push_back(absl::StrReplaceAll(
        name, {{"&amp;", "&"}, {"&apos;", "'"}, {"&quot;", "\""}, {"&lt;", "<"}, {"&gt;", ">"}}));
  }
  return paths;
}

}  // namespace

void RequestCache::FromDebugger(const std::string& request) {
  if (!is_active_) return Forward(request);
  if (const auto known = answers_at_this_stop_.find(request);
      known != answers_at_this_stop_.end()) {
    return ends_.to_debugger(known->second);
  }
  if (!TryHeaders(request) && !TryBreakpoint(request) && !TrySymbols(request)) Forward(request);
}

void RequestCache::Forward(const std::string& request) {
  std::vector<std::string> requests;
  // The server keeps a breakpoint's conditions when it is told of the same place again.
  if (!LeavesCpuAlone(request) || (request[0] == 'Z' && request.find(';') != std::string::npos)) {
    for (const std::string& place : std::exchange(to_remove_, {})) requests.push_back("z0" + place);
    answers_at_this_stop_.clear();
  }
  // Even the headers can be written by a debugger.
  if (StartsWithAny(request, {"M", "X"})) program_.header_bytes.clear();
  replies_to_drop_ += requests.size();
  requests.push_back(asked_ = request);
  ends_.to_server(requests);
}

bool RequestCache::TryHeaders(const std::string& request) {
  static const LazyRE2 kRead = {"m([0-9a-f]+),([0-9a-f]+)"};
  const Range& headers = program_.headers;
  Range wanted;
  if (!RE2::FullMatch(request, *kRead, RE2::Hex(&wanted.address), RE2::Hex(&wanted.size)) ||
      wanted.size == 0 || wanted.size > headers.size ||
      wanted.address - headers.address > headers.size - wanted.size) {
    return false;
  }
  if (program_.header_bytes.empty()) {
    waiting_read_ = request;
    Forward(absl::StrCat("m", absl::Hex(headers.address), ",", absl::Hex(headers.size)));
  } else {
    ends_.to_debugger(
        program_.header_bytes.substr(2 * (wanted.address - headers.address), 2 * wanted.size));
  }
  return true;
}

bool RequestCache::TryBreakpoint(const std::string& request) {
  const bool is_removal = request.starts_with("z0");
  if (!is_removal && !request.starts_with("Z0")) return false;
  auto place = (is_removal ? inserted_ : to_remove_).extract(request.substr(2));
  if (place.empty()) return false;
  (is_removal ? to_remove_ : inserted_).insert(std::move(place));
  ends_.to_debugger("OK");
  return true;
}

// The debugger offers symbols with "qSymbol::". The server asks for each with "qSymbol:NAME", and
// gets "qSymbol:ADDRESS:NAME", without the address for one that is unknown. It ends with "OK".
bool RequestCache::TrySymbols(const std::string& request) {
  if (!request.starts_with("qSymbol:") || !program_.unknown_symbols) return false;
  const std::vector<std::string>& names = *program_.unknown_symbols;
  if (request == kOfferSymbols) symbols_replayed_ = 0;
  if (!symbols_replayed_) return false;
  const size_t next = *std::exchange(symbols_replayed_, std::nullopt);
  if (!request.starts_with(kOfferSymbols)) {
    // Here is news, so the server has its own round. The debugger does not mind being asked twice.
    Forward(kOfferSymbols);
  } else if (next >= names.size()) {
    ends_.to_debugger("OK");
  } else {
    symbols_replayed_ = next + 1;
    ends_.to_debugger("qSymbol:" + names[next]);
  }
  return true;
}

void RequestCache::FromServer(const std::string& reply) {
  if (replies_to_drop_ > 0) {
    --replies_to_drop_;
    return;
  }
  const std::string request = std::exchange(asked_, "");
  if (!waiting_read_.empty()) {
    program_.header_bytes = ExpandRuns(reply);
    if (program_.header_bytes.size() != 2 * program_.headers.size) program_.headers = {};
    return FromDebugger(std::exchange(waiting_read_, ""));
  }
  Learn(request, reply);
  ends_.to_debugger(reply);
}

void RequestCache::Learn(const std::string& request, const std::string& reply) {
  if (request == "QStartNoAckMode") is_active_ = reply == "OK";
  if (request == "QNonStop:1") is_active_ = false;
  if (BeginsAnotherProgram(request, reply)) {
    program_ = {};
    inserted_.clear();
  }
  if (IsError(reply)) return;
  if (LastsForTheStop(request)) {
    answers_at_this_stop_[request] = reply;
  } else if (request.starts_with("Z0")) {
    const size_t conditions = request.find(';');
    inserted_.erase(request.substr(2, conditions - 2));
    if (conditions == std::string::npos) inserted_.insert(request.substr(2));
  } else if (request.starts_with("qSymbol:")) {
    LearnSymbols(request, ExpandRuns(reply));
  } else if (request.starts_with("qXfer:auxv:read::0,")) {
    LearnHeaders(DecodeBinary(reply).erase(0, 1));
  } else if (request.starts_with("qXfer:libraries-svr4:read:")) {
    library_list_ += DecodeBinary(reply).erase(0, 1);
    if (reply[0] == 'l') ends_.on_libraries(LibrariesIn(std::exchange(library_list_, "")));
  }
}

void RequestCache::LearnSymbols(const std::string& request, const std::string& reply) {
  if (request == kOfferSymbols) unknown_so_far_.emplace();
  if (!request.starts_with(kOfferSymbols)) unknown_so_far_.reset();
  if (reply == "OK") {
    program_.unknown_symbols = std::exchange(unknown_so_far_, std::nullopt);
  } else if (!reply.starts_with("qSymbol:")) {
    unknown_so_far_.reset();
  } else if (unknown_so_far_) {
    unknown_so_far_->push_back(reply.substr(reply.find(':') + 1));
  }
}

void RequestCache::LearnHeaders(const std::string& auxiliary_vector) {
  std::map<uint64_t, uint64_t> values;
  for (size_t at = 0; at < auxiliary_vector.size(); at += 2 * word_bytes_) {
    values.emplace(Load<uint64_t>(Slice(auxiliary_vector, at, word_bytes_)),
                   Load<uint64_t>(Slice(auxiliary_vector, at + word_bytes_, word_bytes_)));
  }
  const uint64_t size = values[AT_PHNUM] * values[AT_PHENT];
  program_.headers = {values[AT_PHDR], size <= kMaxHeaderBytes ? size : 0};
  program_.header_bytes.clear();
}

}  // namespace jdbg::remote

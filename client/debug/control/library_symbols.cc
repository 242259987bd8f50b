#include "client/debug/control/library_symbols.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/debug/control/core.h"
#include "re2/re2.h"
#include "recorder/reader.h"

namespace jdbg::debug {

void LibrarySymbols::OnLoaded(const std::string& path) {
  if (is_putting_off_) unread_.insert(path);
}

void LibrarySymbols::BeforeResume() {
  if (!is_worth_it_)
    is_worth_it_ = core_.backend().runs_script() || core_.builds().NeedKnownLibrary();
  const bool puts_off = *is_worth_it_ && !core_.store().has_any_kind();
  if (core_.run().is_running() || puts_off == is_putting_off_) return;
  core_.channel().Post(
      mi::ConsoleRequest(puts_off ? "set auto-solib-add off" : "set auto-solib-add on"));
  is_putting_off_ = puts_off;
}

bool LibrarySymbols::Load(const std::vector<std::string>& paths) {
  static const LazyRE2 kSpecial = {R"([^\w/-])", RE2::Latin1};
  if (paths.empty()) return false;
  std::vector<std::string> requests;
  for (std::string pattern : paths) {
    unread_.erase(pattern);
    RE2::GlobalReplace(&pattern, *kSpecial, ".");
    // Each request has the debugger set its breakpoints and frames anew.
    constexpr size_t kMaxBytes = 8000;
    if (requests.empty() || requests.back().size() > kMaxBytes) {
      requests.push_back("sharedlibrary " + pattern + "$");
    } else {
      absl::StrAppend(&requests.back(), "\\|", pattern, "$");
    }
  }
  for (std::string& request : requests) request = mi::ConsoleRequest(request);
  core_.channel().CallAll(requests);
  return true;
}

bool LibrarySymbols::LoadSmall() {
  std::vector<std::string> paths;
  for (const std::string& path : unread_) {
    if (!recorder::IsKnownLibrary(path) && !absl::StrContains(path, "-packages/"))
      paths.push_back(path);
  }
  return Load(paths);
}

bool LibrarySymbols::LoadForStack(bool of_all_threads) {
  // A frame without symbols may hide those that called it.
  for (bool has_loaded = false;; has_loaded = true) {
    if (unread_.empty()) return has_loaded;
    const std::string stack =
        core_.channel()
            .CallAll({mi::ConsoleRequest(of_all_threads ? "thread apply all backtrace 200"
                                                        : "backtrace 200")})
            .front()
            .printed;
    std::vector<std::string> paths;
    for (const std::string& path : unread_) {
      if (absl::StrContains(stack, path + "\n")) paths.push_back(path);
    }
    if (!Load(paths)) return has_loaded;
  }
}

bool LibrarySymbols::LoadAll() {
  if (unread_.empty() || core_.run().pid() == 0) return false;
  core_.output().Warn(
      absl::StrCat("Reading the symbols of ", unread_.size(), " more libraries.\n"));
  unread_.clear();
  return core_.channel().Capture("sharedlibrary").ok();
}

bool LibrarySymbols::MayHaveCaused(const absl::Status& failure) const {
  static const LazyRE2 kLacksSymbol = {
      R"(^No (?:symbol|type|struct type|source file)|" not defined)"};
  return !unread_.empty() && RE2::PartialMatch(std::string(failure.message()), *kLacksSymbol);
}

}  // namespace jdbg::debug

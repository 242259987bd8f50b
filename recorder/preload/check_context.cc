#include "recorder/preload/check_context.h"

#include <cstdlib>
#include <cstring>

#include "recorder/preload/driver_calls.h"
#include "recorder/preload/host_process.h"

namespace jdbg::recorder {
namespace {

constexpr int kRelaxedCaptureMode = 2;

CheckContext::Facts AskFacts(Handle context) {
  constexpr int kConcurrentManagedAccess = 89;
  constexpr int kHostPointerForRegisteredMemory = 91;
  constexpr int kVirtualMemoryManagement = 102;
  CheckContext::Facts facts{};
  driver::get_device(&facts.device);
  driver::get_total_memory(&facts.total_bytes, facts.device);
  if (Handle primary = 0;
      IsPrimaryActive(facts.device) && driver::retain_primary(&primary, facts.device) == 0) {
    facts.is_primary = primary == context;
    driver::release_primary(facts.device);
  }
  const auto has = [&](int attribute) {
    int value = 0;
    return driver::get_attribute(&value, attribute, facts.device) == 0 && value != 0;
  };
  facts.shares_managed_memory = has(kConcurrentManagedAccess);
  const char* const holes = std::getenv("JDBG_GUARD_HOLES");
  // Holes are never used again, which 32 bits of addresses cannot afford.
  if (sizeof(Handle) < sizeof(uint64_t) || (holes != nullptr && std::strcmp(holes, "0") == 0))
    return facts;
  facts.shares_host_addresses = has(kHostPointerForRegisteredMemory);
  // Another GPU could not reach memory that we have mapped.
  int devices = 0;
  driver::count_devices(&devices);
  const driver::MemoryProperties properties{.device = facts.device};
  if (devices == 1 && driver::create_memory.exists() && has(kVirtualMemoryManagement))
    driver::get_page_size(&facts.page_bytes, &properties, 0);
  return facts;
}

}  // namespace

bool IsPrimaryActive(int device) {
  uint32_t flags = 0;
  int is_active = 0;
  return driver::get_primary_state(device, &flags, &is_active) == 0 && is_active != 0;
}

CheckContext::Scope::Scope(const CheckContext& context) : capture_mode_(kRelaxedCaptureMode) {
  driver::exchange_capture_mode(&capture_mode_);
  Handle current = 0;
  driver::get_context(&current);
  if (context.handle() != 0 && current != context.handle())
    has_pushed_ = driver::push_context(context.handle()) == 0;
}

CheckContext::Scope::~Scope() {
  if (Handle popped = 0; has_pushed_) driver::pop_context(&popped);
  driver::exchange_capture_mode(&capture_mode_);
}

bool CheckContext::IsCurrent() {
  Handle current = 0;
  if (driver::get_context(&current) != 0 || current == 0) return false;
  if (handle_ != 0) return handle_ == current;
  const Lock lock(mutex_);
  if (handle_ == 0 && driver::create_stream(&stream_, driver::kNonBlocking) == 0) {
    facts_ = AskFacts(current);
    handle_ = current;
  }
  return handle_ == current;
}

}  // namespace jdbg::recorder

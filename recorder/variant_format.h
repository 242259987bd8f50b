#ifndef JDBG_RECORDER_VARIANT_FORMAT_H_
#define JDBG_RECORDER_VARIANT_FORMAT_H_

// A variant is a source's GPU code, compiled again with probes in it. The recorder has the program
// load it in place of its own, so no file of the program's changes.

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string_view>

namespace jdbg::recorder {

// What the paths of the variants begin with, and those of the other files below.
inline constexpr const char* kVariantsVariable = "JDBG_VARIANTS";
// By custom, their names begin so.
inline constexpr const char* kVariantPrefix = "variant";
// It is there once a process has taken a variant.
inline constexpr const char* kVariantLoadedName = "loaded";

inline constexpr uint32_t kFatbinMagic = 0xba55ed50;

struct FatbinStart {
  uint64_t bytes() const { return header_bytes + body_bytes; }

  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t body_bytes;
};

using VariantName = std::array<char, 48>;

// An empty file of this name says that a fatbin of this size may have a variant.
inline VariantName NameOfSize(uint64_t bytes) {
  VariantName name{};
  std::snprintf(name.data(), name.size(), "%llu", static_cast<unsigned long long>(bytes));
  return name;
}

inline VariantName NameOfVariant(std::string_view original) {
  unsigned long long hash = 0;
  for (size_t at = 0; at + sizeof hash <= original.size(); at += sizeof hash) {
    uint64_t word = 0;
    std::memcpy(&word, original.data() + at, sizeof word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  VariantName name{};
  std::snprintf(name.data(), name.size(), "%zu-%llx", original.size(), hash);
  return name;
}

// "WORDS ROWS": the size of a sample, and the most that are kept.
inline constexpr const char* kTraceVariable = "JDBG_TRACE";
// A variant's GPU code has a variable of this name, for the address of a TraceControl.
inline constexpr const char* kTraceSymbol = "_ZZN11jdbg_probes7ControlEvE7address";

// In the GPU's memory. client/lib/probes/prelude.cuh has the other side.
struct TraceControl {
  uint64_t count;
  uint64_t capacity;
  uint64_t row_words;
  uint64_t rows;
};

// This file is a series of batches, each followed by its rows. One that begins with zero is unused.
inline constexpr const char* kTraceName = "trace";

struct TraceBatch {
  uint32_t pid;
  // The driver could not be made to trace a kernel.
  uint32_t has_failed;
  uint64_t rows;
  // Since the process's last batch.
  uint64_t dropped;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_VARIANT_FORMAT_H_

#ifndef JDBG_CLIENT_LIB_PROBES_SAMPLES_H_
#define JDBG_CLIENT_LIB_PROBES_SAMPLES_H_

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace jdbg::probes {

constexpr size_t RowWords(size_t expressions) { return 3 + expressions; }

struct Value {
  enum class Type { kNone, kSigned, kUnsigned, kFloat, kDouble, kPointer };

  double AsDouble() const;
  // The shortest text that gives the same value back.
  void AppendTo(std::string& text) const;
  std::string Text() const;

  Type type = Type::kNone;
  uint64_t bits = 0;
};

// What one thread saved at a probe. It is a view of a Samples.
class Sample {
 public:
  Sample(const uint64_t* row, uint32_t launch) : row_(row), launch_(launch) {}

  size_t probe() const { return (row_[0] >> 56) - 1; }
  // From 1, among those that have samples.
  uint32_t launch() const { return launch_; }
  std::array<uint32_t, 3> block() const;
  std::array<uint32_t, 3> thread() const;
  // The column must be one that the rows have.
  Value operator[](size_t column) const;

 private:
  const uint64_t* row_;
  uint32_t launch_;
};

// Reads the recorder's file of samples, as it comes. Nothing in it is trusted.
class Samples {
 public:
  explicit Samples(size_t row_words) : row_words_(row_words) {}

  void Feed(absl::string_view bytes);
  // Frees the samples so far.
  void Clear();

  // By launch, block and thread. Those of one thread are in its own order.
  std::vector<Sample> Sorted() const;
  uint32_t launches() const { return launches_.size(); }
  uint64_t dropped() const { return dropped_; }
  // A kernel that has a probe could not save its samples.
  bool has_failed() const { return has_failed_; }

 private:
  const size_t row_words_;
  std::string partial_;
  uint32_t pid_ = 0;
  uint64_t rows_to_come_ = 0;
  // A row's third word is the position of its launch here.
  std::vector<uint64_t> rows_;
  // By process and by the GPU's id of the grid.
  std::map<std::pair<uint32_t, uint64_t>, uint32_t> launches_;
  uint64_t dropped_ = 0;
  bool has_failed_ = false;
};

}  // namespace jdbg::probes

#endif  // JDBG_CLIENT_LIB_PROBES_SAMPLES_H_

#include "client/lib/probes/samples.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <tuple>

#include "base/bytes.h"
#include "recorder/variant_format.h"

namespace jdbg::probes {

double Value::AsDouble() const {
  if (type == Type::kFloat) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (type == Type::kDouble) return std::bit_cast<double>(bits);
  return type == Type::kSigned ? static_cast<double>(static_cast<int64_t>(bits))
                               : static_cast<double>(bits);
}

void Value::AppendTo(std::string& text) const {
  std::array<char, 32> digits;
  const auto append = [&](auto... value) {
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value...).ptr);
  };
  // The sign of a NaN means nothing.
  if (std::isnan(AsDouble())) return void(text += "nan");
  if (type == Type::kFloat) return append(static_cast<float>(AsDouble()));
  if (type == Type::kDouble) return append(AsDouble());
  if (type == Type::kSigned) return append(static_cast<int64_t>(bits));
  if (type == Type::kPointer) text += "0x";
  append(bits, type == Type::kPointer ? 16 : 10);
}

std::string Value::Text() const {
  std::string text;
  AppendTo(text);
  return text;
}

std::array<uint32_t, 3> Sample::block() const {
  return {static_cast<uint32_t>(row_[1]), static_cast<uint16_t>(row_[1] >> 32),
          static_cast<uint16_t>(row_[1] >> 48)};
}

std::array<uint32_t, 3> Sample::thread() const {
  const auto packed = static_cast<uint32_t>(row_[0]);
  return {packed & 0x7ff, packed >> 11 & 0x7ff, packed >> 22};
}

Value Sample::operator[](size_t column) const {
  return {static_cast<Value::Type>(row_[0] >> (32 + 3 * column) & 7), row_[RowWords(column)]};
}

void Samples::Feed(absl::string_view bytes) {
  partial_.append(bytes.data(), bytes.size());
  const size_t row_bytes = row_words_ * sizeof(uint64_t);
  absl::string_view rest = partial_;
  while (rest.size() >= (rows_to_come_ == 0 ? sizeof(recorder::TraceBatch) : row_bytes)) {
    if (rows_to_come_ == 0) {
      const auto batch = Load<recorder::TraceBatch>(rest);
      rest.remove_prefix(sizeof batch);
      pid_ = batch.pid;
      rows_to_come_ = batch.rows;
      dropped_ += batch.dropped;
      has_failed_ |= batch.has_failed != 0;
      continue;
    }
    if (Load<uint64_t>(rest) >> 56 != 0) {
      rows_.resize(rows_.size() + row_words_);
      uint64_t* const row = &rows_[rows_.size() - row_words_];
      std::memcpy(row, rest.data(), row_bytes);
      row[2] = launches_.try_emplace({pid_, row[2]}, launches_.size()).first->second;
    }
    rest.remove_prefix(row_bytes);
    --rows_to_come_;
  }
  partial_.erase(0, partial_.size() - rest.size());
}

void Samples::Clear() { rows_.clear(); }

std::vector<Sample> Samples::Sorted() const {
  // The packed indices have z in their highest bits, so they sort as they are.
  struct Key {
    uint32_t launch;
    uint32_t thread;
    uint64_t block;
    const uint64_t* row;
  };
  std::vector<Key> keys;
  keys.reserve(rows_.size() / row_words_);
  for (size_t at = 0; at < rows_.size(); at += row_words_) {
    const uint64_t* const row = &rows_[at];
    keys.push_back({static_cast<uint32_t>(row[2]), static_cast<uint32_t>(row[0]), row[1], row});
  }
  std::ranges::sort(keys, {}, [](const Key& key) {
    return std::tuple(key.launch, key.block, key.thread, key.row);
  });
  std::vector<Sample> samples;
  samples.reserve(keys.size());
  for (const Key& key : keys) samples.emplace_back(key.row, key.launch + 1);
  return samples;
}

}  // namespace jdbg::probes

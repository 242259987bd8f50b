#ifndef JDBG_RECORDER_SIGNATURE_H_
#define JDBG_RECORDER_SIGNATURE_H_

// A kernel's parameters, from its demangled name. It needs no C++ library at run time.

#include <array>
#include <cstdint>
#include <string_view>

namespace jdbg::recorder {

// Calls `visit` with each type, as in "float const*". Returns false if the name has no list.
template <typename Visit>
bool ForEachParameterType(std::string_view name, const Visit& visit) {
  if (!name.ends_with(')')) return false;
  const auto nesting = [](char c) { return (c == '(' || c == '<') - (c == ')' || c == '>'); };
  size_t start = name.size() - 1;
  for (int depth = -1; depth != 0; depth += nesting(name[start])) {
    if (start-- == 0) return false;
  }
  int depth = 0;
  for (size_t at = ++start; at < name.size(); ++at) {
    depth += nesting(name[at]);
    if (at != name.size() - 1 && (name[at] != ',' || depth != 0)) continue;
    if (at > start) visit(std::string_view(name.data() + start, at - start));
    start = at + 2;
  }
  return true;
}

// Whether this symbol is of a function of that name, as in "blur" or "filters::blur".
inline bool HasName(std::string_view symbol, std::string_view name) {
  if (!symbol.starts_with("_Z")) return symbol == name;
  const bool is_nested = symbol.starts_with("_ZN");
  symbol.remove_prefix(is_nested ? 3 : 2);
  std::array<std::string_view, 16> parts;
  size_t count = 0;
  while (count < (is_nested ? parts.size() : 1)) {
    if (symbol.starts_with('L')) symbol.remove_prefix(1);
    size_t size = 0;
    for (; !symbol.empty() && symbol[0] >= '0' && symbol[0] <= '9'; symbol.remove_prefix(1))
      size = size * 10 + (symbol[0] - '0');
    if (size == 0 || size > symbol.size()) break;
    parts[count++] = {symbol.data(), size};
    symbol.remove_prefix(size);
  }
  while (count != 0 && name.ends_with(parts[--count])) {
    name.remove_suffix(parts[count].size());
    if (!name.ends_with("::")) return name.empty();
    name.remove_suffix(2);
  }
  return false;
}

struct PlainType {
  enum class Kind { kOther, kPointer, kSigned, kUnsigned, kReal };

  std::string_view name;
  Kind kind = Kind::kOther;
  uint16_t size = 0;
};

// For a pointer or a number. Any other type has the size zero.
inline PlainType FindPlainType(std::string_view type) {
  using enum PlainType::Kind;
  constexpr uint16_t kWord = sizeof(void*);
  constexpr std::array<PlainType, 14> kNumbers = {{{"bool", kUnsigned, 1},
                                                   {"char", kSigned, 1},
                                                   {"signed char", kSigned, 1},
                                                   {"unsigned char", kUnsigned, 1},
                                                   {"short", kSigned, 2},
                                                   {"unsigned short", kUnsigned, 2},
                                                   {"int", kSigned, 4},
                                                   {"unsigned int", kUnsigned, 4},
                                                   {"long", kSigned, kWord},
                                                   {"unsigned long", kUnsigned, kWord},
                                                   {"long long", kSigned, 8},
                                                   {"unsigned long long", kUnsigned, 8},
                                                   {"float", kReal, 4},
                                                   {"double", kReal, 8}}};
  if (type.ends_with('*') || type.ends_with("* restrict")) return {type, kPointer, kWord};
  for (const PlainType& number : kNumbers) {
    if (number.name == type) return number;
  }
  return {};
}

// What a pointer points to, without `volatile`. Empty for any other type.
inline std::string_view FindPointee(std::string_view type) {
  const auto strip = [&](std::string_view end) {
    const bool has_it = type.ends_with(end);
    if (has_it) type.remove_suffix(end.size());
    return has_it;
  };
  strip(" restrict");
  if (!strip("*")) return {};
  strip(" volatile");
  return type;
}

// A floating-point type, or one of CUDA's short vectors of them.
struct RealType {
  std::string_view name;
  // Of one number.
  uint8_t size = 0;
  uint8_t exponent_bits = 0;
  uint8_t fields = 1;
};

// Any other type has the size zero.
inline RealType FindRealType(std::string_view type) {
  constexpr std::array<RealType, 14> kReals = {{{"float", 4, 8},
                                                {"float2", 4, 8, 2},
                                                {"float3", 4, 8, 3},
                                                {"float4", 4, 8, 4},
                                                {"double", 8, 11},
                                                {"double2", 8, 11, 2},
                                                {"double3", 8, 11, 3},
                                                {"double4", 8, 11, 4},
                                                {"__half", 2, 5},
                                                {"__half2", 2, 5, 2},
                                                {"c10::Half", 2, 5},
                                                {"__nv_bfloat16", 2, 8},
                                                {"__nv_bfloat162", 2, 8, 2},
                                                {"c10::BFloat16", 2, 8}}};
  for (const RealType& real : kReals) {
    if (real.name == type) return real;
  }
  return {};
}

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_SIGNATURE_H_

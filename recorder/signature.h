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

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_SIGNATURE_H_

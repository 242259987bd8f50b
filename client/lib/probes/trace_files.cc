#include "client/lib/probes/trace_files.h"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/lib/arrays/array_files.h"

namespace jdbg::probes {
namespace {

using Names = std::vector<std::string>;
constexpr size_t kIndexColumns = 7;

// Each is different.
Names NameColumns(const Names& expressions) {
  Names names = {"launch", "block_x", "block_y", "block_z", "thread_x", "thread_y", "thread_z"};
  for (std::string name : expressions) {
    while (std::ranges::count(names, name) != 0) name += "_";
    names.push_back(name);
  }
  return names;
}

std::array<uint32_t, kIndexColumns> IndicesOf(const Sample& sample) {
  const std::array block = sample.block();
  const std::array thread = sample.thread();
  return {sample.launch(), block[0], block[1], block[2], thread[0], thread[1], thread[2]};
}

std::string ToCsv(const std::vector<Sample>& samples, const Names& names) {
  std::string text = absl::StrJoin(names, ",", [](std::string* line, const std::string& name) {
    const bool is_plain = name.find_first_of(",\"") == std::string::npos;
    *line += is_plain ? name : "\"" + absl::StrReplaceAll(name, {{"\"", "\"\""}}) + "\"";
  });
  text += '\n';
  for (const Sample& sample : samples) {
    for (const uint32_t index : IndicesOf(sample)) absl::StrAppend(&text, index, ",");
    for (size_t column = 0; column + kIndexColumns < names.size(); ++column) {
      sample[column].AppendTo(text);
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

std::string ToRecords(const std::vector<Sample>& samples, const Names& names) {
  Names types(kIndexColumns, "uint32");
  while (types.size() < names.size())
    types.push_back(TypeOfColumn(samples, types.size() - kIndexColumns));
  Names fields;
  std::vector<arrays::NumberType> numbers;
  for (size_t i = 0; i < names.size(); ++i) {
    const arrays::NumberType& number = numbers.emplace_back(*arrays::NumberType::Named(types[i]));
    fields.push_back(absl::StrCat("('", absl::CEscape(names[i]), "', '<",
                                  std::string(1, number.kind), number.bytes, "')"));
  }
  std::string bytes = arrays::NpyHeader("[" + absl::StrJoin(fields, ", ") + "]", {samples.size()});
  bytes.reserve(bytes.size() + samples.size() * names.size() * sizeof(uint64_t));
  for (const Sample& sample : samples) {
    const std::array indices = IndicesOf(sample);
    bytes.append(reinterpret_cast<const char*>(indices.data()), sizeof indices);
    for (size_t i = kIndexColumns; i < names.size(); ++i) {
      const Value value = sample[i - kIndexColumns];
      const bool is_double = numbers[i].kind == 'f' && numbers[i].bytes == sizeof(double);
      const uint64_t bits = is_double ? std::bit_cast<uint64_t>(value.AsDouble()) : value.bits;
      bytes.append(reinterpret_cast<const char*>(&bits), numbers[i].bytes);
    }
  }
  return bytes;
}

}  // namespace

absl::Status CheckTraceFile(const Path& file) {
  if (file.extension() != ".csv" && file.extension() != ".npy")
    return absl::InvalidArgumentError("--save " + file.string() +
                                      " has an unknown file extension\nGive a .csv or .npy file.");
  const Path folder = std::filesystem::absolute(file).parent_path();
  if (access(folder.c_str(), W_OK) == 0 && !IsFolder(file)) return absl::OkStatus();
  return absl::InvalidArgumentError("cannot write " + file.string() +
                                    "\nGive --save a file in a folder that you can write.");
}

std::string TypeOfColumn(const std::vector<Sample>& samples, size_t column) {
  using enum Value::Type;
  const Value::Type type = samples.empty() ? kDouble : samples.front()[column].type;
  if (type == kDouble || std::ranges::any_of(samples, [&](const Sample& sample) {
        return sample[column].type != type;
      }))
    return "float64";
  return type == kFloat ? "float32" : type == kSigned ? "int64" : "uint64";
}

absl::Status SaveSamples(const std::vector<Sample>& samples, const Names& expressions,
                         const Path& file) {
  const Names names = NameColumns(expressions);
  return ReplaceFile(
      file, file.extension() == ".csv" ? ToCsv(samples, names) : ToRecords(samples, names));
}

}  // namespace jdbg::probes

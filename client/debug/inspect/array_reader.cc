#include "client/debug/inspect/array_reader.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/text.h"
#include "client/debug/inspect/printers.h"
#include "client/debug/inspect/queries.h"
#include "client/debug/inspect/scoped_focus.h"

namespace jdbg::debug {
namespace {

// The debugger holds this much at a time, perhaps on a small board.
constexpr uint64_t kPieceBytes = 4 << 20;

// What `ptype` says of the expression.
struct Declared {
  // Without qualifiers, or a structure's members.
  std::string element;
  bool is_pointer = false;
  // Of a pointer in a kernel, such as "@shared".
  std::string space;
  std::vector<uint64_t> extents;
};

Declared ParseType(std::string text) {
  std::string space;
  RE2::PartialMatch(text, R"(^[^{*]*(@(?:shared|local|constant|parameter|generic))\b[^{*]*\*)",
                    &space);
  RE2::GlobalReplace(
      &text, R"((?s)\{.*\}|^type =|@\w+|\b(?:const|volatile|struct|class|_*restrict_*)\b|&)", " ");
  Declared declared{.is_pointer = absl::StrContains(text, '*'), .space = space};
  re2::StringPiece rest = text;
  for (uint64_t extent = 0; RE2::FindAndConsume(&rest, R"(\[(\d+)\])", &extent);) {
    declared.extents.push_back(extent);
  }
  // An array of pointers, and a pointer to one, hold no numbers.
  if (!RE2::PartialMatch(text, R"(\*\s*[*\[])")) {
    declared.element = text.substr(0, text.find_first_of("*[("));
    absl::RemoveExtraAsciiWhitespace(&declared.element);
  }
  return declared;
}

// NumPy's letter for it, and how many numbers it holds.
std::optional<std::pair<char, uint64_t>> KindOf(const std::string& element) {
  static const LazyRE2 kNumber = {
      R"((float|double|__half|bool|u?(?:char|short|int|long|longlong)|(?:(?:un)?signed|char|short|int|long| )+)([1-4]?))"};
  std::string name;
  std::string count;
  if (!RE2::FullMatch(element, *kNumber, &name, &count)) return std::nullopt;
  char kind = name[0] == 'u' || name == "bool" || absl::StrContains(name, "unsigned") ? 'u' : 'i';
  if (name == "float" || name == "double" || name == "__half") kind = 'f';
  return std::pair{kind, count.empty() ? 1 : count[0] - '0'};
}

class ArrayReader {
 public:
  ArrayReader(mi::Channel& channel, FileReader read_file, const Path& scratch_file,
              const ArrayRequest& request)
      : channel_(channel),
        read_file_(std::move(read_file)),
        scratch_file_(scratch_file),
        request_(request),
        subject_("(" + request.expression + ")") {}

  absl::StatusOr<ReadArrayResult> Read() {
    const absl::StatusOr<std::string> typed = channel_.Capture("ptype " + subject_);
    if (const std::string named = NameSharedVariable(channel_, request_.expression, typed.status());
        !named.empty())
      return ReadAs({named, request_.sizes, request_.pitch, request_.type});
    ASSIGN_OR_RETURN(const std::string type, typed);
    declared_ = ParseType(type);
    if (!declared_.is_pointer && declared_.extents.empty() && RE2::PartialMatch(type, "[{:]"))
      return ReadContainer();
    // As `extern __shared__ float tile[]` is. Only its launch knows its size.
    if (RE2::PartialMatch(type, R"(\[0?\][^{}]*$)") && !declared_.is_pointer)
      return ReadAs({"&" + subject_ + "[0]", request_.sizes, request_.pitch, request_.type});
    RETURN_IF_ERROR(FindShape());
    const arrays::Array& array = result_.array;
    uint64_t size = array.type.bytes;
    for (const uint64_t extent : array.shape) {
      if (extent == 0) return absl::InvalidArgumentError("A size must be above zero.");
      if (extent > kMaxArrayBytes || (size *= extent) > kMaxArrayBytes) return TooLarge();
    }
    const uint64_t rows = array.shape.front();
    const uint64_t row_bytes = size / rows;
    ASSIGN_OR_RETURN(const uint64_t pitch,
                     request_.pitch.empty() ? row_bytes : Number(request_.pitch));
    if (pitch < row_bytes) {
      return absl::InvalidArgumentError(absl::StrCat("The pitch is in bytes, and ", pitch,
                                                     " is less than a row's ", row_bytes, "."));
    }
    if (pitch > kMaxArrayBytes || pitch * rows > kMaxArrayBytes) return TooLarge();

    ASSIGN_OR_RETURN(std::string bytes, Fetch((rows - 1) * pitch + row_bytes));
    for (uint64_t row = 1; pitch > row_bytes && row < rows; ++row) {
      std::copy_n(&bytes[row * pitch], row_bytes, &bytes[row * row_bytes]);
    }
    bytes.resize(size);
    result_.array.bytes = std::move(bytes);
    return std::move(result_);
  }

 private:
  static absl::Status TooLarge() {
    return absl::OutOfRangeError(absl::StrCat("That is more than ", kMaxArrayBytes >> 20,
                                              " MiB. Look at a part, as in `data + 1000`."));
  }

  absl::StatusOr<ReadArrayResult> ReadAs(const ArrayRequest& request) const {
    return ArrayReader(channel_, read_file_, scratch_file_, request).Read();
  }

  absl::StatusOr<ReadArrayResult> ReadWithOtherSizes(const Layout& layout,
                                                     const ArrayRequest& request) const {
    for (size_t i = 1; i < layout.shape.size(); ++i) {
      if (layout.strides[i - 1] != layout.shape[i] * layout.strides[i]) {
        return absl::InvalidArgumentError(request_.expression +
                                          " has gaps between its rows, or is stored by columns. "
                                          "Leave out --size: its own is known.");
      }
    }
    ASSIGN_OR_RETURN(ReadArrayResult read, ReadAs(request));
    read.array.is_bgr = !layout.type.empty();
    const uint64_t bytes = layout.shape.front() * layout.strides.front();
    if (read.array.bytes.size() <= bytes) return read;
    return absl::OutOfRangeError(absl::StrCat("It has only ", bytes, " bytes."));
  }

  absl::StatusOr<ReadArrayResult> ReadContainer() {
    ASSIGN_OR_RETURN(std::optional<Layout> layout, FindLayout(channel_, subject_));
    if (!layout) {
      return absl::InvalidArgumentError(absl::StrCat(
          request_.expression,
          " is not an array or a pointer. Give the pointer inside it.\nWith Python in the "
          "debugger, a "
          "std::vector, an Eigen matrix, a cv::Mat or GpuMat, or a Thrust vector works too."));
    }
    std::vector<uint64_t>& shape = layout->shape;
    if (std::ranges::count(shape, 0) > 0)
      return absl::FailedPreconditionError(request_.expression + " is empty.");
    ArrayRequest request{Layout::kData, request_.sizes, request_.pitch, request_.type};
    if (!request.type && !layout->type.empty()) {
      ASSIGN_OR_RETURN(request.type, arrays::NumberType::Named(layout->type));
    }
    const bool is_by_columns = layout->strides.front() < layout->strides.back();
    if (!request.sizes.empty()) return ReadWithOtherSizes(*layout, request);
    if (request_.type) return absl::InvalidArgumentError(kNeedsSize);
    if (is_by_columns) std::ranges::reverse(shape);
    for (const uint64_t size : shape) request.sizes.push_back(absl::StrCat(size));
    if (shape.size() > 1) request.pitch = absl::StrCat(std::ranges::max(layout->strides));
    ASSIGN_OR_RETURN(ReadArrayResult read, ReadAs(request));
    if (is_by_columns) read.array = arrays::Transpose(read.array);
    // Only OpenCV's have a type of their own.
    read.array.is_bgr = !layout->type.empty();
    return read;
  }

  bool is_array() const { return !declared_.is_pointer && !declared_.extents.empty(); }

  // A cast would make cuda-gdb look for a kernel's parameter in the wrong memory.
  absl::StatusOr<uint64_t> Number(const std::string& expression) {
    ASSIGN_OR_RETURN(const mi::Value results, channel_.Call(mi::EvaluationRequest(expression)));
    const std::string& text = results["value"].text;
    uint64_t number = 0;
    if (RE2::PartialMatch(text, R"(^(?:\(.*?\) )?(0x[0-9a-f]+|\d+)(?: |$))",
                          RE2::CRadix(&number))) {
      return number;
    }
    return absl::InvalidArgumentError(
        absl::StrCat(expression, " is ", text, ", which is not an address or a size."));
  }

  absl::Status FindShape() {
    arrays::Array& array = result_.array;
    for (const std::string& size : request_.sizes) {
      ASSIGN_OR_RETURN(array.shape.emplace_back(), Number(size));
    }
    if (array.shape.empty() && (!is_array() || request_.type)) {
      return absl::InvalidArgumentError(kNeedsSize);
    }
    if (request_.type) {
      array.type = *request_.type;
      return absl::OkStatus();
    }
    if (array.shape.empty() || !is_array()) {
      array.shape.insert(array.shape.end(), declared_.extents.begin(), declared_.extents.end());
    }
    const auto kind = KindOf(declared_.element);
    const size_t depth = declared_.extents.size() + (declared_.is_pointer ? 1 : 0);
    if (!kind || depth == 0) {
      return absl::InvalidArgumentError(kNeedsType);
    }
    ASSIGN_OR_RETURN(const uint64_t bytes, Number("sizeof " + std::string(depth, '*') + subject_));
    array.type = {kind->first, bytes / kind->second};
    if (kind->second > 1) array.shape.push_back(kind->second);
    if (arrays::NumberType::Named(array.type.name()).ok()) return absl::OkStatus();
    return absl::InvalidArgumentError(kNeedsType);
  }

  absl::Status AppendValue(const std::string& value, std::string& bytes) {
    RETURN_IF_ERROR(
        channel_.Capture(absl::StrCat("dump binary value ", scratch_file_.string(), " ", value))
            .status());
    return read_file_(scratch_file_, [&](absl::string_view part) {
      absl::StrAppend(&bytes, part);
      return absl::OkStatus();
    });
  }

  absl::StatusOr<std::string> Fetch(uint64_t size) {
    const std::string limit =
        channel_.Call("-gdb-show max-value-size").value_or(mi::Value())["value"].text;
    channel_.Capture("set max-value-size unlimited").IgnoreError();
    const absl::Cleanup restore = [&] {
      channel_.Post(mi::ConsoleRequest("set max-value-size " + limit));
    };
    if (!is_array()) return FetchBehindPointer(size);
    std::string bytes;
    RETURN_IF_ERROR(AppendValue(subject_, bytes));
    if (bytes.size() >= size) return bytes;
    return absl::OutOfRangeError(absl::StrCat("The array has only ", bytes.size(), " bytes."));
  }

  // A block's shared memory, or a thread's own. It is small, and no address alone leads there.
  absl::StatusOr<std::string> FetchByOwnType(uint64_t size) {
    ASSIGN_OR_RETURN(const uint64_t element, Number("sizeof *" + subject_));
    std::string bytes;
    RETURN_IF_ERROR(WithNextStep(
        AppendValue(
            absl::StrCat("*", subject_, "@", (size + element - 1) / std::max<uint64_t>(element, 1)),
            bytes),
        "Check that the sizes are within that memory."));
    if (bytes.size() < size)
      return absl::DataLossError("The debugger gave fewer bytes than it was asked for.");
    result_.memory = "GPU";
    if (declared_.space != "@generic") result_.space = declared_.space.substr(1);
    return bytes;
  }

  // Read as the CPU's, the GPU's memory gives zeros and no error. So the GPU's comes first.
  absl::StatusOr<std::string> FetchBehindPointer(uint64_t size) {
    ASSIGN_OR_RETURN(const uint64_t address, Number(subject_));
    const auto bytes_at = [&](const char* space, uint64_t offset) {
      return absl::StrCat("*(", space, " unsigned char*)", Hex(address + offset));
    };
    if (!declared_.space.empty() &&
        (declared_.space != "@generic" ||
         !channel_.Call(mi::EvaluationRequest(bytes_at("@global", 0))).ok())) {
      absl::StatusOr<std::string> bytes = FetchByOwnType(size);
      if (bytes.ok() || declared_.space != "@generic") return bytes;
    }
    // Where CUDA has not started, it is the other way round.
    std::vector<const char*> spaces = {""};
    if (const ScopedFocus focus(channel_);
        focus.thread() ||
        absl::StrContains(channel_.Capture("info cuda devices").value_or(""), "sm_")) {
      spaces.insert(spaces.begin(), {"@global", "@generic"});
    }
    const auto space = std::ranges::find_if(spaces, [&](const char* one) {
      return channel_.Call(mi::EvaluationRequest(bytes_at(one, 0))).ok();
    });
    if (space == spaces.end()) {
      RETURN_IF_ERROR(channel_.CheckMaySend());
      return absl::NotFoundError("There is no memory at " + Hex(address) +
                                 ". A dump has the GPU's only from `jdbg run --dump full`.");
    }
    result_.memory = **space == '\0' ? "CPU" : "GPU";
    std::string bytes;
    for (uint64_t offset = 0; offset < size; offset += kPieceBytes) {
      const absl::Status read = AppendValue(
          absl::StrCat(bytes_at(*space, offset), "@", std::min(size - offset, kPieceBytes)), bytes);
      if (absl::IsNotFound(read) || absl::IsCancelled(read)) return read;
      RETURN_IF_ERROR(WithNextStep(read, "Check that the sizes are within the allocation."));
    }
    if (bytes.size() == size) return bytes;
    return absl::DataLossError("The debugger gave fewer bytes than it was asked for.");
  }

  mi::Channel& channel_;
  const FileReader read_file_;
  const Path& scratch_file_;
  const ArrayRequest& request_;
  const std::string subject_;
  Declared declared_;
  ReadArrayResult result_;
};

}  // namespace

absl::StatusOr<ReadArrayResult> ReadArray(mi::Channel& channel, FileReader read_file,
                                          const Path& scratch_file, const ArrayRequest& request) {
  return ArrayReader(channel, std::move(read_file), scratch_file, request).Read();
}

}  // namespace jdbg::debug

#include "recorder/preload/python_frames.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "recorder/preload/host_process.h"

// Null in any other program.
extern "C" {
[[gnu::weak]] const char* Py_GetVersion();
[[gnu::weak]] int Py_IsInitialized();
[[gnu::weak]] uintptr_t PyGILState_GetThisThreadState();
[[gnu::weak]] int PyCode_Addr2Line(uintptr_t code, int position);
[[gnu::weak]] extern const char PyCode_Type;
// Only in the builds whose objects have other layouts.
[[gnu::weak]] extern const char _Py_RefTotal;
}

namespace jdbg::recorder {

// Offsets of fields. Negative for one that this version lacks.
struct PythonLayout {
  std::string_view version;
  // In the thread's state, and then in the record that this points to.
  int top, top_inner;
  // In a frame.
  int caller, code, position, owner;
  // The position counts steps of this many bytes. With zero it is an address.
  int step;
  // In a code object. The function's name follows the file's.
  int file, instructions;
  // In a string of ASCII, and in any other.
  int ascii, wide;
};

namespace {

constexpr std::array<PythonLayout, 9> kLayouts = {{
    {"3.6.", 24, -1, 24, 32, 120, -1, 1, 96, -1, 48, 72},
    {"3.7.", 24, -1, 24, 32, 104, -1, 1, 96, -1, 48, 72},
    {"3.8.", 24, -1, 24, 32, 104, -1, 1, 104, -1, 48, 72},
    {"3.9.", 24, -1, 24, 32, 104, -1, 1, 104, -1, 48, 72},
    {"3.10.", 24, -1, 24, 32, 96, -1, 2, 104, -1, 48, 72},
    {"3.11.", 56, 8, 48, 32, 56, -1, 0, 112, 184, 48, 72},
    {"3.12.", 56, 0, 8, 0, 56, 70, 0, 112, 192, 40, 56},
    {"3.13.", 72, -1, 8, 0, 56, 70, 0, 112, 200, 40, 56},
    {"3.14.", 72, -1, 8, 0, 56, 74, 0, 112, 208, 40, 56},
}};

// In every version.
constexpr int kTypeField = 8, kLengthField = 16, kHashField = 24, kStateField = 32;
// From this owner on, a frame is only the interpreter's mark of a call from C.
constexpr uint8_t kFirstInternalOwner = 3;

constinit const PythonLayout* python_layout = nullptr;

[[gnu::constructor]] void ChoosePythonLayout() {
  if (sizeof(void*) != 8 || Py_GetVersion == nullptr || PyGILState_GetThisThreadState == nullptr ||
      &_Py_RefTotal != nullptr || std::strstr(Py_GetVersion(), "free-threading") != nullptr)
    return;
  for (const PythonLayout& layout : kLayouts) {
    if (std::strncmp(Py_GetVersion(), layout.version.data(), layout.version.size()) == 0)
      python_layout = &layout;
  }
}

}  // namespace

PythonFrames::PythonFrames(bool is_careful) : is_careful_(is_careful), layout_(python_layout) {
  const uintptr_t thread =
      layout_ != nullptr && Py_IsInitialized() != 0 ? PyGILState_GetThisThreadState() : 0;
  if (thread == 0) return;
  next_ = Word(thread + layout_->top);
  if (next_ != 0 && layout_->top_inner >= 0) next_ = Word(next_ + layout_->top_inner);
}

uintptr_t PythonFrames::Word(uintptr_t address) const {
  return is_careful_ && !IsReadable(address) ? 0 : Peek<uintptr_t>(address);
}

bool PythonFrames::Next() {
  while (next_ != 0) {
    frame_ = next_;
    next_ = Word(frame_ + layout_->caller);
    if (layout_->owner >= 0 &&
        static_cast<uint8_t>(Word(frame_ + layout_->owner)) >= kFirstInternalOwner)
      continue;
    // The low bits are a tag.
    code_ = Word(frame_ + layout_->code) & ~uintptr_t{3};
    return code_ != 0 && Word(code_ + kTypeField) == reinterpret_cast<uintptr_t>(&PyCode_Type);
  }
  return false;
}

int PythonFrames::Position() const {
  const uintptr_t position = Word(frame_ + layout_->position);
  return layout_->step != 0 ? static_cast<int>(position) * layout_->step
                            : static_cast<int>(position - code_ - layout_->instructions);
}

uint64_t PythonFrames::Hash() const {
  // Code that is compiled at run time may reuse the address of other code.
  const uintptr_t file = Word(code_ + layout_->file);
  return Mix(Mix(code_ + Position(), file + Word(file + kHashField)),
             Word(code_ + layout_->file + sizeof(void*)));
}

uint32_t PythonFrames::Line() const { return std::max(PyCode_Addr2Line(code_, Position()), 0); }

size_t PythonFrames::AppendString(uintptr_t string, std::span<char> text, size_t size) const {
  const uintptr_t state = Word(string + kStateField);
  const uintptr_t width = state >> 2 & 7;
  const bool is_compact = (state & 1 << 5) != 0;
  const bool is_ascii = (state & 1 << 6) != 0;
  const uintptr_t length = is_compact ? Word(string + kLengthField) : 0;
  uintptr_t at = string + (is_ascii ? layout_->ascii : layout_->wide);
  // As UTF-8, which has up to four bytes for a letter.
  for (uintptr_t i = 0; i < length && size + 6 < text.size(); ++i, at += width) {
    const uint32_t letter = width == 1   ? Peek<uint8_t>(at)
                            : width == 2 ? Peek<uint16_t>(at)
                                         : Peek<uint32_t>(at);
    int more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
    text[size++] = static_cast<char>(more == 0 ? letter : 0xff80 >> more | letter >> 6 * more);
    while (more-- > 0) text[size++] = static_cast<char>(0x80 | (letter >> 6 * more & 0x3f));
  }
  return size;
}

size_t PythonFrames::Describe(std::span<char> text) const {
  size_t size = AppendString(Word(code_ + layout_->file + sizeof(void*)), text, 0);
  std::replace(text.data(), text.data() + size, ' ', '_');
  text[size++] = ' ';
  size = AppendString(Word(code_ + layout_->file), text, size);
  text[size] = '\0';
  return size;
}

}  // namespace jdbg::recorder

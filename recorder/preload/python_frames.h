#ifndef JDBG_RECORDER_PRELOAD_PYTHON_FRAMES_H_
#define JDBG_RECORDER_PRELOAD_PYTHON_FRAMES_H_

// The calling thread's Python frames, read from CPython's own structures. Its API would need the
// GIL, which PyTorch has released by the time of a launch. A thread's own frames stand still.

#include <cstdint>
#include <span>

namespace jdbg::recorder {

struct PythonLayout;

class PythonFrames {
 public:
  // A signal may come while a frame is half made. `is_careful` tests each address first.
  explicit PythonFrames(bool is_careful);

  // Moves to the innermost frame, and then outwards. Returns false at the end, and at once for a
  // program that is no 64-bit CPython from 3.6 to 3.14.
  bool Next();

  // Equal for equal places in the code.
  uint64_t Hash() const;
  uint32_t Line() const;
  // Writes "FUNCTION PATH" and a zero byte, cut to fit. Returns the length before that byte.
  size_t Describe(std::span<char> text) const;

 private:
  uintptr_t Word(uintptr_t address) const;
  int Position() const;
  size_t AppendString(uintptr_t string, std::span<char> text, size_t size) const;

  const bool is_careful_;
  const PythonLayout* const layout_;
  uintptr_t next_ = 0;
  uintptr_t frame_ = 0;
  uintptr_t code_ = 0;
};

}  // namespace jdbg::recorder

#endif  // JDBG_RECORDER_PRELOAD_PYTHON_FRAMES_H_

// Comes before each source of a variant. It is C++11, and changes nothing in the CPU's code.

#ifndef __CUDA_ARCH__
#define JDBG_ON_GPU(...)
#define JDBG_BEFORE_BODY
#define JDBG_THEN_BODY
#else
#define JDBG_ON_GPU(...) __VA_ARGS__
// Around a probe before a body that has no braces. They need nothing after that body.
// clang-format off
#define JDBG_BEFORE_BODY if (__extension__({
#define JDBG_THEN_BODY false; })) {} else
// clang-format on

namespace jdbg_probes {

typedef unsigned long long Word;
#define JDBG_INLINE static __device__ __forceinline__

// The recorder sets it. A variable outside a function would have to be in the CPU's code too.
__device__ __forceinline__ Word* Control() {
  static volatile Word address;
  return reinterpret_cast<Word*>(address);
}

// The compiler cannot know, so it keeps what depends on it.
JDBG_INLINE bool Never() {
  unsigned multiprocessors;
  asm volatile("mov.u32 %0, %%nsmid;" : "=r"(multiprocessors));
  return multiprocessors == 0;
}

// The types are as in samples.h.
struct Value {
  Word bits;
  Word type;
};

JDBG_INLINE Value Of(long long value) { return {Word(value), 1}; }
JDBG_INLINE Value Of(long value) { return {Word(value), 1}; }
JDBG_INLINE Value Of(int value) { return {Word(value), 1}; }
JDBG_INLINE Value Of(Word value) { return {value, 2}; }
JDBG_INLINE Value Of(unsigned long value) { return {value, 2}; }
JDBG_INLINE Value Of(unsigned value) { return {value, 2}; }
JDBG_INLINE Value Of(float value) { return {__float_as_uint(value), 3}; }
JDBG_INLINE Value Of(double value) { return {Word(__double_as_longlong(value)), 4}; }
JDBG_INLINE Value Of(const volatile void* value) { return {Word(value), 5}; }

template <typename T, bool = __is_enum(T), bool = __is_class(T)>
struct Plain {
  JDBG_INLINE const T& From(const T& value) { return value; }
};
template <typename T>
struct Plain<T, true, false> {
  JDBG_INLINE long long From(const T& value) { return static_cast<long long>(value); }
};
// As __half is.
template <typename T>
struct Plain<T, false, true> {
  JDBG_INLINE float From(const T& value) { return value; }
};

// samples.cc reads the row.
template <typename... Types>
JDBG_INLINE void Trace(Word probe, Types... given) {
  const Value values[] = {Of(Plain<Types>::From(given))..., {0, 0}};
  Word* const control = Control();
  if (control == 0) return;
  const Word slot = atomicAdd(control, 1ULL);
  if (slot >= control[1]) return;
  volatile Word* const row = reinterpret_cast<Word*>(control[3]) + slot * control[2];
  Word grid;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(grid));
  Word types = 0;
#pragma unroll
  for (int i = 0; i < int(sizeof...(Types)); ++i) {
    row[3 + i] = values[i].bits;
    types |= values[i].type << 3 * i;
  }
  row[1] = blockIdx.x | Word(blockIdx.y) << 32 | Word(blockIdx.z) << 48;
  row[2] = grid;
  __threadfence_system();
  row[0] = threadIdx.x | threadIdx.y << 11 | threadIdx.z << 22 | types << 32 | (probe + 1) << 56;
}

#undef JDBG_INLINE

}  // namespace jdbg_probes

#endif  // __CUDA_ARCH__

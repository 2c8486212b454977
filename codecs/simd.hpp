#pragma once

#include <cstddef>
#include <cstdint>

/// Plain loops, compiled once for each instruction set and chosen by Highway's detection at run
/// time. A loop body must capture by value, so that the compiler knows that stores leave its
/// pointers alone.
namespace weft::simd {

enum class Level : uint8_t { baseline, avx2, avx512 };

Level detect_level();

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
template <class Work>
[[gnu::target("avx2,bmi,bmi2,popcnt,lzcnt"), gnu::flatten]] auto run_avx2(Work work) {
  return work();
}

template <class Work>
[[gnu::target("avx512f,avx512vl,avx512dq,avx512bw,bmi,bmi2,popcnt,lzcnt"), gnu::flatten]] auto
run_avx512(Work work) {
  return work();
}

/// Calls `work`, compiled for the best instruction set of this processor.
template <class Work>
auto run(Work work) {
  static const Level level = detect_level();
  if (level == Level::avx512) return run_avx512(work);
  if (level == Level::avx2) return run_avx2(work);
  return work();
}
#else
template <class Work>
auto run(Work work) {
  return work();
}
#endif

#ifdef __clang__
#define WEFT_ROWS_ARE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define WEFT_ROWS_ARE_INDEPENDENT _Pragma("GCC ivdep")
#endif

/// Calls `body(row)` for each row. No row may read what another writes.
template <class Body>
void for_each(size_t rows, Body body) {
  run([=] {
    const Body local = body;
    const size_t count = rows;
    WEFT_ROWS_ARE_INDEPENDENT
    for (size_t row = 0; row < count; ++row) local(row);
  });
}

/// Like `for_each`, and says whether `body` returned true for any row. `Flag` should be as wide as
/// the values that it tests.
template <class Flag = uint32_t, class Body>
bool any(size_t rows, Body body) {
  return run([=] {
    const Body local = body;
    const size_t count = rows;
    Flag found = 0;
    WEFT_ROWS_ARE_INDEPENDENT
    for (size_t row = 0; row < count; ++row) found |= static_cast<Flag>(local(row));
    return found != 0;
  });
}

template <class T>
struct Extremes {
  T least;
  T greatest;
};

/// The least and greatest of one or more integers.
template <class T>
Extremes<T> extremes(const T* values, size_t count) {
  return run([=] {
    T least = values[0];
    T greatest = values[0];
    for (size_t i = 0; i < count; ++i) {
      least = values[i] < least ? values[i] : least;
      greatest = values[i] > greatest ? values[i] : greatest;
    }
    return Extremes<T>{least, greatest};
  });
}

}  // namespace weft::simd

#include "codecs/simd.hpp"

#include <hwy/targets.h>

namespace weft::simd {

Level detect_level() {
  const int64_t targets = hwy::SupportedTargets();
  if (targets & HWY_AVX3) return Level::avx512;
  return targets & HWY_AVX2 ? Level::avx2 : Level::baseline;
}

}  // namespace weft::simd

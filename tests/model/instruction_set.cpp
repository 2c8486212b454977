#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include <boost/test/unit_test.hpp>
#include <hwy/targets.h>

#include "codecs/simd.hpp"

namespace weft::model {
namespace {

/// WEFT_TEST_SIMD=avx2 or =baseline hides the better instruction sets from this process. Kernels
/// choose theirs when they first run, so this must come before any test.
struct InstructionSet {
  InstructionSet() {
    const char* given = std::getenv("WEFT_TEST_SIMD");
    if (!given) return;
    const std::string_view name = given;
    if (name != "avx2" && name != "baseline")
      throw std::invalid_argument("WEFT_TEST_SIMD must be avx2 or baseline");
    // The better a target, the lower its bit.
    hwy::DisableTargets((name == "avx2" ? HWY_AVX2 : HWY_SSE2) - 1);
    if (simd::detect_level() > (name == "avx2" ? simd::Level::avx2 : simd::Level::baseline))
      throw std::logic_error("the kernels do not follow Highway's choice of targets");
  }
};

BOOST_TEST_GLOBAL_FIXTURE(InstructionSet);

}  // namespace
}  // namespace weft::model

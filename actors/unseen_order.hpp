#pragma once

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

/// Tells ThreadSanitizer of the order that the queues of CAF and ZeroMQ give, since it cannot see
/// into prebuilt libraries: what precedes `handing_over` a thing precedes `taking_over` that thing.
namespace weft {

#ifdef __SANITIZE_THREAD__
inline void handing_over(void* thing) { __tsan_release(thing); }
inline void taking_over(void* thing) { __tsan_acquire(thing); }
#else
inline void handing_over(void* /*thing*/) {}
inline void taking_over(void* /*thing*/) {}
#endif

}  // namespace weft

#pragma once

#include <cstddef>
#include <functional>

namespace weft {

/// Calls `work` with each number below `count`, for work that is no task's, such as reading that a
/// plan must wait for. It uses `threads`, or one for each processor. Throws the failure of the
/// least number.
void side_by_side(size_t count, const std::function<void(size_t)>& work, size_t threads = 0);

}  // namespace weft

#pragma once

#include <weft/profile.hpp>

#include "codecs/memory.hpp"

namespace weft {

Bytes encode_profile(const Profile& profile);
/// Throws `ErrorKind::damaged` if it names a stage that it lacks.
Profile decode_profile(const Bytes& bytes);

}  // namespace weft

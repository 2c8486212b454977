#pragma once

#include <weft/profile.hpp>

#include "html.hpp"

namespace weft::command {

/// What a profile page says of one statement, in bounded space.
struct ProfileSection {
  explicit ProfileSection(const Profile& profile);

  Html heading;
  Html body;
};

}  // namespace weft::command

#pragma once

#include <cstdio>
#include <map>
#include <memory>
#include <optional>

#include <weft/error.hpp>

#include "profile_section.hpp"

namespace weft::command {

/// The page of `weft run --profile`. It has no script, and refers to nothing outside itself. Past a
/// few megabytes the quickest statements are only counted.
class ProfilePage {
 public:
  /// Makes the file at once. This and `write` throw `std::system_error` if they cannot.
  ProfilePage(std::string path, std::string script_name);

  void add(const Profile& profile);
  /// Call it once. `failure` is what ended the script.
  void write(const std::optional<Error>& failure);

 private:
  struct Entry {
    size_t order;
    ProfileSection section;

    size_t bytes() const { return section.heading.markup().size() + section.body.markup().size(); }
  };

  Html sections() const;

  std::string path_;
  std::string script_name_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  /// By whether they failed, and then by their time.
  std::multimap<std::pair<bool, Profile::Time>, Entry> kept_;
  size_t kept_bytes_ = 0;
  size_t count_ = 0;
  Profile::Time total_{};
  Profile::Time left_out_{};
};

}  // namespace weft::command

#pragma once

#include "codecs/cancellation.hpp"
#include "dataflow/plan/path_policy.hpp"

namespace weft::plan {

struct PathMatches {
  std::vector<UserPath> files;  ///< In order of name.
  std::filesystem::path stem;   ///< The part of the pattern that holds no wildcard.
};

/// What a path, a folder or a glob stands for. Each file, and each folder on the way to one, must
/// be admitted by `policy`. Throws `ErrorKind::data` if a path with no wildcard does not exist.
PathMatches expand_pattern(const std::string& pattern, const PathPolicy& policy,
                           const Cancellation& cancellation);

}  // namespace weft::plan

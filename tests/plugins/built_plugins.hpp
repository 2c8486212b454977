#pragma once

#include "tests/support/process.hpp"

namespace weft::test {

/// The path of a plugin that was built with the tests, by its CMake target.
inline std::string built_plugin(const std::string& target) {
  return std::filesystem::path(built_program("../lib/lib" + target + ".so")).lexically_normal();
}

/// The statement that loads it.
inline std::string load_plugin(const std::string& target) {
  return "LOAD '" + built_plugin(target) + "';";
}

}  // namespace weft::test

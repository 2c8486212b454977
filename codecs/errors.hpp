#pragma once

#include <string_view>

#include <fmt/format.h>
#include <weft/error.hpp>

namespace weft {

template <class... Args>
Error error(ErrorKind kind, fmt::format_string<Args...> cause, Args&&... args) {
  return {kind, fmt::format(cause, std::forward<Args>(args)...)};
}

/// A mistake in a statement, at `location`.
template <class... Args>
Error mistake(const Location& location, fmt::format_string<Args...> cause, Args&&... args) {
  return {ErrorKind::usage, fmt::format(cause, std::forward<Args>(args)...), {}, location};
}

/// The failure that `errno` describes, as "cannot <action> <object>: <reason>".
Error system_failure(std::string_view action, std::string_view object);

/// Runs `work`, and gives `location` to an error that has none.
template <class Work>
decltype(auto) located(const Location& location, const Work& work) {
  try {
    return work();
  } catch (const Error& failure) {
    throw failure.at(location);
  }
}

}  // namespace weft

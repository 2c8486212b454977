#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>

namespace weft {

/// What went wrong, sorted by what the caller should do about it.
enum class ErrorKind : uint8_t {
  usage,        ///< The statement or call is wrong. Change it.
  data,         ///< A value or an input file does not fit the statement. Change either.
  damaged,      ///< Stored or received bytes are not what was written. Restore them.
  resources,    ///< Memory, disk or a stated limit ran out. Make room and run it again.
  unavailable,  ///< A process or a lock was out of reach. Running it again may work.
  cancelled,    ///< The caller asked to stop.
  internal,     ///< A fault in Weft.
};

/// A place in a script. Lines and columns count from 1; line 0 means nowhere.
struct Location {
  std::shared_ptr<const std::string> file;
  uint32_t line = 0;
  uint32_t column = 0;
};

/// The one exception that Weft throws. `what()` is "file:line:column: cause", with the remedy on a
/// second line.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string cause, std::string remedy = {}, Location location = {});

  /// The exception being handled, whatever its type, as an `Error`. Call it inside a `catch`.
  static Error current();

  ErrorKind kind() const { return kind_; }
  const std::string& cause() const { return cause_; }
  const std::string& remedy() const { return remedy_; }
  const Location& location() const { return location_; }
  const char* what() const noexcept override { return message_.c_str(); }

  /// This error placed at `location`, unless it has a place already.
  Error at(const Location& location) const;
  Error with_remedy(std::string remedy) const;

 private:
  ErrorKind kind_;
  std::string cause_;
  std::string remedy_;
  Location location_;
  std::string message_;
};

}  // namespace weft

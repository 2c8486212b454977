#include "codecs/errors.hpp"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include <kj/exception.h>

namespace weft {
namespace {

ErrorKind kind_of(int code) {
  const bool exhausted = code == ENOSPC || code == EDQUOT || code == EFBIG || code == ENOMEM ||
                         code == EMFILE || code == ENFILE;
  return exhausted ? ErrorKind::resources : ErrorKind::unavailable;
}

}  // namespace

Error::Error(ErrorKind kind, std::string cause, std::string remedy, Location location)
    : kind_(kind),
      cause_(std::move(cause)),
      remedy_(std::move(remedy)),
      location_(std::move(location)) {
  if (location_.line != 0) {
    if (location_.file) message_ = *location_.file + ':';
    message_ += fmt::format("{}:{}: ", location_.line, location_.column);
  }
  message_ += cause_;
  if (!remedy_.empty()) message_ += "\n  " + remedy_;
}

Error Error::current() {
  try {
    throw;
  } catch (const Error& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return {ErrorKind::resources, "the machine is out of memory"};
  } catch (const std::filesystem::filesystem_error& failure) {
    return error(kind_of(failure.code().value()), "cannot use {}: {}", failure.path1().string(),
                 failure.code().message());
  } catch (const kj::Exception& failure) {
    return error(ErrorKind::damaged, "a record is damaged: {}", failure.getDescription().cStr());
  } catch (const std::exception& failure) {
    return {ErrorKind::internal, failure.what()};
  } catch (...) {
    return {ErrorKind::internal, "an exception of an unknown type was thrown"};
  }
}

Error Error::at(const Location& location) const {
  return {kind_, cause_, remedy_, location_.line != 0 ? location_ : location};
}

Error Error::with_remedy(std::string remedy) const {
  return {kind_, cause_, std::move(remedy), location_};
}

Error system_failure(std::string_view action, std::string_view object) {
  const int code = errno;
  return error(kind_of(code), "cannot {} {}: {}", action, object,
               std::generic_category().message(code));
}

}  // namespace weft

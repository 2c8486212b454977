#include "codecs/arrow_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include <arrow/filesystem/s3fs.h>
#include <arrow/util/config.h>
#include <arrow/util/io_util.h>

#include "codecs/arrow_pool.hpp"
#include "codecs/errors.hpp"

namespace weft {
namespace {

/// Arrow gives the reason of S3 only as text.
bool is_refusal(const arrow::Status& status) {
  constexpr std::array signs{"ACCESS_DENIED", "INVALID_ACCESS_KEY_ID", "SIGNATURE_DOES_NOT_MATCH",
                             "HTTP status 403", "ExpiredToken"};
  return std::ranges::any_of(
      signs, [&](const char* sign) { return status.message().find(sign) != std::string::npos; });
}

#ifdef ARROW_S3
constexpr double connect_timeout_s = 3;
constexpr double silence_timeout_s = 10;
constexpr int most_retries = 3;

void finalise_s3() { std::ignore = arrow::fs::EnsureS3Finalized(); }

/// The authorities that this machine trusts. The library would look where it was first installed,
/// which a packaged copy has left behind.
std::string certificate_file() {
  if (const char* chosen = std::getenv("SSL_CERT_FILE")) return chosen;
  for (const char* usual : {"/etc/ssl/certs/ca-certificates.crt",
                            "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (std::error_code ignored; std::filesystem::exists(usual, ignored)) return usual;
  }
  return {};
}

arrow::Status initialise_s3() {
  if (arrow::fs::IsS3Initialized()) return {};
  ARROW_RETURN_NOT_OK(arrow::fs::Initialize({.tls_ca_file_path = certificate_file()}));
  // The library would log to standard output, where only rows go.
  ARROW_RETURN_NOT_OK(arrow::fs::InitializeS3({.log_level = arrow::fs::S3LogLevel::Off}));
  std::atexit(finalise_s3);
  return {};
}
#endif

}  // namespace

bool is_absent(const arrow::Status& status) {
  return arrow::internal::ErrnoFromStatus(status) == ENOENT;
}

void require(const arrow::Status& status, std::string_view action, std::string_view name) {
  if (status.ok()) return;
  if (is_refusal(status)) {
    throw error(ErrorKind::usage, "cannot {} {}: access was refused ({})", action, name,
                status.message())
        .with_remedy("check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, on every worker too");
  }
  throw error(status.IsOutOfMemory() ? ErrorKind::resources : ErrorKind::unavailable,
              "cannot {} {}: {}", action, name, status.message());
}

#ifdef ARROW_S3
arrow::Result<std::shared_ptr<arrow::fs::FileSystem>> connect_to_s3(const std::string& uri,
                                                                    std::string& root) {
  static const arrow::Status initialised = initialise_s3();
  ARROW_RETURN_NOT_OK(initialised);
  ARROW_ASSIGN_OR_RAISE(auto options, arrow::fs::S3Options::FromUri(uri, &root));
  options.connect_timeout = connect_timeout_s;
  options.request_timeout = silence_timeout_s;
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(most_retries);
  options.background_writes = false;  // They would queue without a bound.
  options.allow_delayed_open = true;  // A small file then takes one request.
  ARROW_ASSIGN_OR_RAISE(auto files,
                        arrow::fs::S3FileSystem::Make(options, arrow::io::IOContext(arrow_pool())));
  // The first client makes statics that finalising uses, and exit goes in the reverse order.
  [[maybe_unused]] static const int before_those_statics = std::atexit(finalise_s3);
  return files;
}
#else
arrow::Result<std::shared_ptr<arrow::fs::FileSystem>> connect_to_s3(const std::string& /*uri*/,
                                                                    std::string& /*root*/) {
  return arrow::Status::NotImplemented("this build's Arrow library has no S3");
}
#endif

}  // namespace weft

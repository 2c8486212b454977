#pragma once

#include <functional>
#include <span>

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

namespace weft {

/// Hands what Arrow writes to a function, whose exceptions pass through.
class CallbackStream final : public arrow::io::OutputStream {
 public:
  explicit CallbackStream(std::function<void(std::span<const uint8_t>)> write)
      : write_(std::move(write)) {}

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return written_; }
  arrow::Status Write(const void* data, int64_t size) override {
    write_({static_cast<const uint8_t*>(data), static_cast<size_t>(size)});
    written_ += size;
    return {};
  }

 private:
  std::function<void(std::span<const uint8_t>)> write_;
  int64_t written_ = 0;
};

}  // namespace weft

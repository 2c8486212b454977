#pragma once

#include <list>
#include <mutex>

#include <weft/output.hpp>
#include <weft/session.hpp>

#include "progress_bar.hpp"

namespace weft::command {

/// Writes results and subscriptions to standard output, one at a time.
class Printer {
 public:
  explicit Printer(Format format) : format_(format) {}

  /// It is out of the way whenever rows are written.
  ProgressBar& bar() { return bar_; }
  void print(Result& result);
  /// The printer must outlive the subscription.
  Subscriber subscribe(const std::shared_ptr<arrow::Schema>& schema);
  /// Call it once no subscriber will be.
  void finish();

 private:
  struct Subscription {
    std::shared_ptr<arrow::Schema> schema;
    std::unique_ptr<RowWriter> writer;
  };

  std::unique_ptr<RowWriter> open(const std::shared_ptr<arrow::Schema>& schema);
  void refuse_mixed_arrow() const;

  Format format_;
  ProgressBar bar_;
  std::mutex mutex_;
  bool printed_ = false;
  std::list<Subscription> subscriptions_;
};

}  // namespace weft::command

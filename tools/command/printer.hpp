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
  void print(Result& result, TableFit fit = {});
  /// The printer must outlive the subscription.
  Subscriber subscribe(const std::shared_ptr<arrow::Schema>& schema);
  /// For a terminal: writes over the prompt, and under the stream's name unless the latest rows
  /// were that stream's too.
  void show_events(const std::string& stream, const arrow::RecordBatch& events, size_t width);
  /// A prompt has come between the rows so far and the next.
  void note_prompt();
  void set_format(Format format);
  /// Call it once no subscriber will be.
  void finish();

 private:
  struct Subscription {
    std::shared_ptr<arrow::Schema> schema;
    std::unique_ptr<RowWriter> writer;
  };

  std::unique_ptr<RowWriter> open(const std::shared_ptr<arrow::Schema>& schema, TableFit fit = {});
  void refuse_mixed_arrow() const;

  Format format_;
  ProgressBar bar_;
  std::mutex mutex_;
  bool printed_ = false;
  std::list<Subscription> subscriptions_;
  std::string shown_stream_;
  std::unique_ptr<RowWriter> shown_events_;
};

}  // namespace weft::command

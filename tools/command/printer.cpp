#include "printer.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

#include <arrow/record_batch.h>
#include <weft/terminal_text.hpp>

namespace weft::command {

std::unique_ptr<RowWriter> Printer::open(const std::shared_ptr<arrow::Schema>& schema,
                                         TableFit fit) {
  shown_events_.reset();
  if (std::exchange(printed_, true) && format_ == Format::table) {
    std::fputc('\n', stdout);
    std::fflush(stdout);
  }
  return RowWriter::open(format_, STDOUT_FILENO, schema, fit);
}

void Printer::refuse_mixed_arrow() const {
  if (format_ != Format::arrow || subscriptions_.empty()) return;
  throw Error(ErrorKind::usage,
              "an Arrow stream has one schema, so no rows can follow a SUBSCRIBE's",
              "use --format json");
}

void Printer::print(Result& result, TableFit fit) {
  refuse_mixed_arrow();
  // Nothing is written for a statement that fails before its first row.
  std::shared_ptr<arrow::RecordBatch> batch = result.next();
  const std::lock_guard lock(mutex_);
  bar_.erase();
  const auto writer = open(result.schema(), fit);
  const bool holds_all = format_ == Format::table && fit.rows != 0;
  for (; batch; batch = result.next()) {
    const auto way = holds_all ? std::unique_lock<std::mutex>() : bar_.make_way();
    writer->write(*batch);
  }
  bar_.erase();
  writer->finish();
}

Subscriber Printer::subscribe(const std::shared_ptr<arrow::Schema>& schema) {
  refuse_mixed_arrow();
  return
      [this, &subscription = subscriptions_.emplace_back(Subscription{schema})](const auto& batch) {
        const std::lock_guard lock(mutex_);
        const auto way = bar_.make_way();
        if (!subscription.writer) subscription.writer = open(subscription.schema);
        subscription.writer->write(*batch);
        subscription.writer->flush();
      };
}

void Printer::show_events(const std::string& stream, const arrow::RecordBatch& events,
                          size_t width) {
  const std::lock_guard lock(mutex_);
  const auto way = bar_.make_way();
  std::string heading = "\r\x1b[K";
  if (std::exchange(shown_stream_, stream) != stream || !shown_events_) {
    heading += printable(stream) + ":\n";
    shown_events_ = RowWriter::open(format_, STDOUT_FILENO, events.schema(), {.width = width});
  }
  std::fputs(heading.c_str(), stdout);
  std::fflush(stdout);
  shown_events_->write(events);
  shown_events_->flush();
}

void Printer::note_prompt() {
  const std::lock_guard lock(mutex_);
  shown_events_.reset();
  printed_ = printed_ && !isatty(STDOUT_FILENO);
}

void Printer::set_format(Format format) {
  const std::lock_guard lock(mutex_);
  format_ = format;
}

void Printer::finish() {
  for (Subscription& subscription : subscriptions_)
    (subscription.writer ? std::move(subscription.writer) : open(subscription.schema))->finish();
}

}  // namespace weft::command

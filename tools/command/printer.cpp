#include "printer.hpp"

#include <unistd.h>

#include <cstdio>
#include <utility>

namespace weft::command {

std::unique_ptr<RowWriter> Printer::open(const std::shared_ptr<arrow::Schema>& schema) {
  if (std::exchange(printed_, true) && format_ == Format::table) {
    std::fputc('\n', stdout);
    std::fflush(stdout);
  }
  return RowWriter::open(format_, STDOUT_FILENO, schema);
}

void Printer::refuse_mixed_arrow() const {
  if (format_ != Format::arrow || subscriptions_.empty()) return;
  throw Error(ErrorKind::usage,
              "an Arrow stream has one schema, so no rows can follow a SUBSCRIBE's",
              "use --format json");
}

void Printer::print(Result& result) {
  refuse_mixed_arrow();
  // Nothing is written for a statement that fails before its first row.
  std::shared_ptr<arrow::RecordBatch> batch = result.next();
  const std::lock_guard lock(mutex_);
  bar_.erase();
  const auto writer = open(result.schema());
  for (; batch; batch = result.next()) {
    const auto way = bar_.make_way();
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

void Printer::finish() {
  for (Subscription& subscription : subscriptions_)
    (subscription.writer ? std::move(subscription.writer) : open(subscription.schema))->finish();
}

}  // namespace weft::command

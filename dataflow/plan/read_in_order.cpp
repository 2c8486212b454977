#include "dataflow/plan/read_in_order.hpp"

#include "dataflow/exec/read_files.hpp"
#include "dataflow/plan/file_slice.hpp"

namespace weft::plan {
namespace {

constexpr size_t most_batch_rows = 32'768;

class OrderedReader {
 public:
  OrderedReader(std::shared_ptr<const std::vector<InputFile>> files, Schema columns,
                Cancellation cancellation)
      : files_(std::move(files)),
        columns_(std::move(columns)),
        cancellation_(std::move(cancellation)) {}

  std::optional<Batch> next() {
    while (rest_.rows == 0) {
      cancellation_.check();
      if (reader_.is_open()) {
        rest_ = reader_.next().value_or(Batch{});
      } else if (next_part_ != parts_.size()) {
        reader_.open(*parts_[next_part_++].slice);
      } else if (next_file_ != files_->size()) {
        parts_ = slices_of((*files_)[next_file_++], columns_);
        next_part_ = 0;
      } else {
        return std::nullopt;
      }
    }
    if (rest_.rows <= most_batch_rows) return std::exchange(rest_, {});
    Batch first = rest_.slice(0, most_batch_rows);
    rest_ = rest_.slice(first.rows, rest_.rows - first.rows);
    return first;
  }

 private:
  std::shared_ptr<const std::vector<InputFile>> files_;
  Schema columns_;
  Cancellation cancellation_;
  size_t next_file_ = 0;
  std::vector<FilePart> parts_;
  size_t next_part_ = 0;
  SliceReader reader_{columns_};
  Batch rest_;
};

}  // namespace

std::function<std::optional<Batch>()> read_in_order(
    std::shared_ptr<const std::vector<InputFile>> files, Schema columns,
    Cancellation cancellation) {
  return [reader = std::make_shared<OrderedReader>(std::move(files), std::move(columns),
                                                   std::move(cancellation))] {
    return reader->next();
  };
}

}  // namespace weft::plan

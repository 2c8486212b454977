#include "codecs/live_input.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "codecs/csv_outline.hpp"
#include "codecs/errors.hpp"
#include "codecs/input_file.hpp"
#include "codecs/json_file.hpp"

namespace weft {
namespace {

constexpr const char* input_name = "standard input";
constexpr int pipe_bytes = 1 << 20;

File owned(int descriptor) {
  if (descriptor < 0) throw system_failure("read", input_name);
  return {descriptor, input_name};
}

Error parquet_refusal(ErrorKind kind) {
  return error(kind, "Parquet cannot be read from {}, since its index is at the end", input_name)
      .with_remedy("give the path of the file, or send CSV or JSON Lines");
}

}  // namespace

class LiveInput::State {
 public:
  State(int descriptor, Format format, TextOptions options, Schema columns, bool allows_others)
      : descriptor_(descriptor),
        window_(std::make_shared<TextWindow>(
            bytes_of_pipe(owned(fcntl(descriptor, F_DUPFD_CLOEXEC, 0))), input_name,
            options.encoding)),
        alarm_(owned(eventfd(0, EFD_CLOEXEC))),
        format_(format),
        options_(std::move(options)),
        columns_(std::move(columns)),
        allows_others_(allows_others) {
    if (format == Format::parquet) throw parquet_refusal(ErrorKind::usage);
    // A larger pipe gives larger batches under load. It does no harm if this is not a pipe.
    fcntl(descriptor, F_SETPIPE_SZ, pipe_bytes);
  }

  /// Reads what has arrived, until there are rows, a fault or the end. Returns whether there are.
  bool advance() {
    try {
      while (!interrupted_ && !fault_ && !rows_) {
        if (!reader_) open();
        std::optional<Batch> batch = reader_ ? reader_->next() : std::nullopt;
        if (!batch) return window_->ended();
        if (batch->rows != 0) rows_ = std::move(batch);
      }
    } catch (const Error& failure) {
      fault_ = failure;
    }
    return true;
  }

  void wait() const {
    std::array<pollfd, 2> wanted{{{descriptor_, POLLIN, 0}, {alarm_.descriptor(), POLLIN, 0}}};
    if (poll(wanted.data(), wanted.size(), -1) < 0 && errno != EINTR)
      throw system_failure("read", input_name);
  }

  std::optional<Batch> take() {
    if (interrupted_) throw error(ErrorKind::cancelled, "the statement was cancelled");
    if (fault_) throw Error(*fault_);
    return std::exchange(rows_, std::nullopt);
  }

  void interrupt() {
    interrupted_ = true;
    eventfd_write(alarm_.descriptor(), 1);
  }

 private:
  /// Makes the reader, if enough has arrived to tell how the text is written.
  void open() {
    if (!window_->skip_first_lines(options_.skipped_lines)) return;
    if (format_ == Format::detect) {
      if (window_->peek_content().empty()) return;
      if (window_->text().starts_with("PAR1\x15")) throw parquet_refusal(ErrorKind::data);
      format_ = starts_as_json(*window_) ? Format::json : Format::csv;
    }
    InputFile file{.path = input_name, .format = format_};
    const std::vector<std::string> names = field_names(columns_);
    if (format_ == Format::json) {
      if (!options_.null_texts.empty())
        throw error(ErrorKind::usage, "{} is JSON, but NULL is for CSV", input_name);
      file.set_text_columns(names);
      file.csv.options = options_;
    } else {
      const std::optional<CsvOutline> outline = outline_live_csv(*window_, options_, names);
      if (!outline) return;
      file.csv = outline->dialect;
      file.set_text_columns(outline->names);
    }
    check_columns({&file, 1}, columns_, allows_others_);
    std::vector<TextColumn> wanted;
    for (const Field& column : columns_)
      wanted.push_back({file.position_of(column.name).value(), column});
    reader_ = file.read_text(window_, std::move(wanted));
  }

  int descriptor_;
  std::shared_ptr<TextWindow> window_;
  File alarm_;
  std::atomic<bool> interrupted_ = false;
  Format format_;
  TextOptions options_;
  Schema columns_;
  bool allows_others_;
  std::unique_ptr<FileReader> reader_;
  std::optional<Batch> rows_;
  std::optional<Error> fault_;
};

LiveInput::LiveInput(int descriptor, Format format, TextOptions options, Schema columns,
                     bool allows_other_columns)
    : state_(std::make_unique<State>(descriptor, format, std::move(options), std::move(columns),
                                     allows_other_columns)) {}

LiveInput::~LiveInput() = default;

std::optional<Batch> LiveInput::next() {
  while (!state_->advance()) state_->wait();
  return state_->take();
}

bool LiveInput::has_more_now() const { return state_->advance(); }

void LiveInput::interrupt() { state_->interrupt(); }

}  // namespace weft

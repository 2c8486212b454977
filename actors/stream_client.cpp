#include "actors/stream_client.hpp"

#include <unistd.h>

#include <arrow/record_batch.h>

#include "actors/feeder.hpp"
#include "codecs/arrow_arrays.hpp"
#include "codecs/cast.hpp"
#include "codecs/errors.hpp"
#include "codecs/names.hpp"
#include "codecs/wire_text_options.hpp"
#include "codecs/wire_types.hpp"

namespace weft {
namespace {

/// For each column of the stream, its position among those given.
std::vector<uint32_t> match_columns(const Schema& given, const std::string& stream,
                                    const Schema& columns) {
  for (const Field& field : given) {
    if (find_field(columns, field.name)) continue;
    throw error(ErrorKind::usage, "stream {} has no column {}", stream, field.name)
        .with_remedy(suggest(field.name, field_names(columns)));
  }
  std::vector<uint32_t> positions;
  for (const Field& column : columns) {
    const auto position = find_field(given, column.name);
    if (!position)
      throw error(ErrorKind::usage, "the rows lack the column {} of stream {}", column.name,
                  stream);
    if (!can_cast(given[*position].type, column.type)) {
      throw error(ErrorKind::usage, "cannot store {} in column {}, which is {}",
                  given[*position].type.name(), column.name, column.type.name());
    }
    positions.push_back(*position);
  }
  if (given.size() > columns.size()) throw Error(ErrorKind::usage, "a column is named twice");
  return positions;
}

/// The rows before the first that does not convert, which sets `fault`.
Batch converted(Batch rows, const Schema& columns, size_t first_row, std::optional<Error>& fault) {
  size_t good = rows.rows;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Vector given = std::exchange(
        rows.columns[i], try_cast(rows.columns[i], columns[i].type, CastMode::storing));
    const size_t row = first_lost_row(given, rows.columns[i]).value_or(good);
    if (row >= good) continue;
    good = row;
    fault = error(ErrorKind::data, "row {}, column {}: {}", first_row + row + 1, columns[i].name,
                  cast_failure(given, row, columns[i].type).cause());
  }
  return rows.slice(0, good);
}

}  // namespace

bool StreamClient::append(std::string_view name, const arrow::RecordBatch& rows,
                          const Location& origin) {
  if (client_.in_transaction()) targets_.clear();  // So that the planner is asked, and refuses.
  auto known = targets_.find(name);
  const bool was_known = known != targets_.end();
  if (!was_known) {
    client_.execute({name, origin}, {}, Client::Appended{from_arrow(*rows.schema())});
    const std::optional<Envelope> errand = client_.take_errand();
    if (!errand) return false;
    const auto stream = (*errand)->getFeed().getStream();
    known =
        targets_.emplace(name, Target{stream.getName(), read_schema(stream.getColumns())}).first;
  }
  try {
    feed(known->second, rows);
    return true;
  } catch (const Error& failure) {
    const Target used = std::move(targets_.extract(known).mapped());
    if (!was_known || failure.kind() != ErrorKind::usage) throw;
    // No event was taken if the stream has been dropped, or defined again, since the last append.
    client_.execute({name, origin}, {}, Client::Appended{from_arrow(*rows.schema())});
    const std::optional<Envelope> errand = client_.take_errand();
    if (errand && read_schema((*errand)->getFeed().getStream().getColumns()) == used.columns) throw;
    return append(name, rows, origin);
  }
}

void StreamClient::feed(const Target& target, const arrow::RecordBatch& rows) {
  const Scratch::Use use(scratch_);
  const std::vector<uint32_t> positions =
      match_columns(from_arrow(*rows.schema()), target.stream, target.columns);
  const int64_t slice_rows = rows.num_rows() / (rows.num_rows() / int64_t{fed_rows} + 1) + 1;
  int64_t next_row = 0;
  std::optional<Error> fault;
  client_.feed(target.stream, [&](Batch& events) {
    if (fault) throw Error(*fault);
    const Batch given = from_users_arrow(*rows.Slice(next_row, slice_rows)).pick(positions);
    events = converted(given, target.columns, next_row, fault);
    next_row += static_cast<int64_t>(given.rows);
    return !fault && next_row == rows.num_rows();
  });
}

void StreamClient::feed_input(wire::Feed::Reader feed) {
  const Schema columns = read_schema(feed.getStream().getColumns());
  Schema listed =
      read_list(feed.getColumns(), [&](uint32_t position) { return columns.at(position); });
  const bool lists = !listed.empty();
  const TextOptions options =
      read_text_options(*Message<wire::TextOptions>(copy_bytes(feed.getOptions())));
  const auto input =
      std::make_shared<LiveInput>(STDIN_FILENO, static_cast<LiveInput::Format>(feed.getFormat()),
                                  options, lists ? listed : columns, lists && options.header);
  {
    const std::lock_guard lock(mutex_);
    input_ = input;
  }
  // What has arrived is one write, so its rows for tables are committed before the next wait.
  for (bool ended = false; !ended;) {
    std::optional<Batch> rows = input->next();
    if (!rows) return;
    client_.feed(feed.getStream().getName(), [&](Batch& events) {
      if (!rows) rows = input->next();
      ended = !rows;
      if (ended) return true;
      events = *std::exchange(rows, std::nullopt);
      if (lists) {
        const Batch given = std::exchange(events, {{}, events.rows});
        for (const Field& column : columns) {
          const auto position = find_field(listed, column.name);
          events.columns.push_back(position ? given.columns[*position]
                                            : null_constant(column.type, given.rows));
        }
      }
      return !input->has_more_now();
    });
  }
}

void StreamClient::subscribe(wire::Stream::Reader stream, const SubscriberMaker& make_subscriber) {
  if (!make_subscriber) {
    throw Error(ErrorKind::usage, "the session has nowhere to put the rows of SUBSCRIBE",
                "call Session::subscribe, or Session::on_subscribe first");
  }
  const std::string name = stream.getName();
  // A second subscription takes the place of the first.
  client_.subscribe(name, true);
  const auto schema = to_arrow(read_schema(stream.getColumns()));
  client_.subscribers().remove(name);
  client_.subscribers().add(name, schema, make_subscriber(name, schema));
  client_.subscribe(name, false);
}

void StreamClient::run_errand(const SubscriberMaker& make_subscriber) {
  const std::optional<Envelope> errand = client_.take_errand();
  if (!errand) return;
  if ((*errand)->isFeed()) feed_input((*errand)->getFeed());
  if ((*errand)->isSubscribing()) subscribe((*errand)->getSubscribing(), make_subscriber);
  if ((*errand)->isUnsubscribing()) {
    client_.subscribe((*errand)->getUnsubscribing(), true);
    client_.subscribers().remove(view((*errand)->getUnsubscribing()));
  }
}

void StreamClient::interrupt() {
  const std::lock_guard lock(mutex_);
  if (input_) input_->interrupt();
  client_.subscribers().wake();
}

}  // namespace weft

#include "dataflow/plan/system_tables.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "codecs/envelope.hpp"
#include "codecs/format_value.hpp"
#include "codecs/names.hpp"
#include "codecs/parse_value.hpp"
#include "dataflow/function/function_help.hpp"
#include "dataflow/plan/system_rows.hpp"

namespace weft::plan {
namespace {

struct Totals {
  size_t partitions = 0;
  size_t segments = 0;
  size_t rows = 0;
  size_t bytes = 0;

  explicit Totals(std::span<const Segment> all) : segments(all.size()) {
    for (size_t i = 0; i < all.size(); ++i) {
      partitions += i == 0 || all[i].partition != all[i - 1].partition;
      rows += all[i].rows();
      bytes += all[i].record->getPlace().getSize();
    }
  }
};

template <class Visit>
void for_each_table(SessionState& session, const Visit& visit) {
  for (const Database& database : session.data.catalog().databases()) {
    for (const Table& table : session.transaction.tables(database.name))
      visit(table, *session.transaction.segments(table));
  }
}

SystemTable tables(SessionState& session) {
  SystemRows rows({{"database", types::string},
                   {"name", types::string},
                   {"scheme", types::string},
                   {"partitions", types::int64},
                   {"segments", types::int64},
                   {"row_count", types::int64},
                   {"bytes", types::int64},
                   {"compression", types::string}});
  for_each_table(session, [&](const Table& table, std::span<const Segment> segments) {
    const Totals totals(segments);
    rows.add(table.database, table.name, describe(table.scheme), totals.partitions, totals.segments,
             totals.rows, totals.bytes, std::string(table.compressed ? "zstd" : "none"));
  });
  return rows.finish();
}

SystemTable partitions(SessionState& session) {
  SystemRows rows({{"database", types::string},
                   {"table_name", types::string},
                   {"key", types::string},
                   {"segments", types::int64},
                   {"row_count", types::int64},
                   {"bytes", types::int64}});
  for_each_table(session, [&](const Table& table, std::span<const Segment> rest) {
    std::vector<Vector> bucket_names;
    for (const Level& level : table.scheme)
      bucket_names.push_back(level.values.size != 0 ? level.bucket_names() : Vector{});
    while (!rest.empty()) {
      const GroupKey& key = rest.front().partition;
      std::string text;
      for (size_t level = 0; level < key.size(); ++level) {
        const bool by_value = table.scheme[level].kind == Level::Kind::value;
        const Vector place = decode_key(
            key[level], by_value ? table.columns[table.partitioned_by[level]].type : types::int32);
        text += level == 0 ? "" : "/";
        text += bucket_names[level].size != 0 ? value_text(bucket_names[level], place.at<int32_t>())
                                              : value_text(place);
      }
      const Totals totals(
          {rest.begin(), std::ranges::upper_bound(rest, key, {}, &Segment::partition)});
      rows.add(table.database, table.name, text, totals.segments, totals.rows, totals.bytes);
      rest = rest.subspan(totals.segments);
    }
  });
  return rows.finish();
}

SystemTable databases(SessionState& session) {
  SystemRows rows({{"name", types::string}, {"scheme", types::string}});
  for (const Database& database : session.data.catalog().databases())
    rows.add(database.name, describe(database.scheme));
  return rows.finish();
}

SystemTable columns(SessionState& session) {
  SystemRows rows({{"database", types::string},
                   {"table_name", types::string},
                   {"position", types::int64},
                   {"name", types::string},
                   {"type", types::string},
                   {"key", types::string}});
  for (const Database& database : session.data.catalog().databases()) {
    for (const Table& table : session.transaction.tables(database.name)) {
      for (size_t i = 0; i < table.columns.size(); ++i) {
        rows.add(table.database, table.name, i + 1, table.columns[i].name,
                 table.columns[i].type.name(), key_roles(table, i));
      }
    }
  }
  return rows.finish();
}

SystemTable views(SessionState& session) {
  SystemRows rows({{"database", types::string}, {"name", types::string}, {"query", types::string}});
  for (const View& each : session.data.catalog().views())
    rows.add(each.database, each.name, each.query);
  return rows.finish();
}

SystemTable imdcs(const SessionState& session) {
  SystemRows rows({{"name", types::string},
                   {"scope", types::string},
                   {"row_count", types::int64},
                   {"memory_bytes", types::int64},
                   {"spilled_bytes", types::int64},
                   {"hits", types::int64},
                   {"groups_computed", types::int64}});
  constexpr std::array scopes{"statement", "session", "persistent"};
  for (const auto& [key, imdc] : session.imdcs.all()) {
    const Imdc::Totals totals = imdc.totals();
    rows.add(imdc.request.name, scopes[static_cast<size_t>(imdc.request.scope)], totals.rows,
             totals.memory_bytes, totals.spilled_bytes, imdc.hits, imdc.groups_computed);
  }
  return rows.finish();
}

std::string usage_of(const ast::CreateFunction& function) {
  std::string text;
  for (const auto& parameter : function.parameters) {
    text += (text.empty() ? "" : ", ") + parameter.name.text + ' ' +
            (parameter.type ? parameter.type->name() : "TABLE");
  }
  return function.name.text + '(' + text + ')';
}

SystemTable functions(const SessionState& session) {
  SystemRows rows({{"name", types::string},
                   {"kind", types::string},
                   {"plugin", types::string},
                   {"usage", types::string},
                   {"description", types::string}});
  for (const auto& [key, function] : session.functions) {
    if (function.sql) rows.add(function.name, "sql", "", usage_of(*function.sql), "");
    if (!function.library) continue;
    const PluginFunction& native = function.library->function(function.name);
    const char* kind = native.methods & WEFT_ON_MULTIPLE_INPUTS ? "multiple inputs"
                       : native.methods & WEFT_ON_PARTITION     ? "partition"
                                                                : "row";
    // A plugin has one text for both, as in "f(ON t): what it does."
    const std::string_view text = native.usage;
    const size_t call_end = text.find("): ");
    const bool is_described = call_end != std::string_view::npos;
    std::string description(is_described ? text.substr(call_end + 3) : "");
    if (!description.empty() && description[0] >= 'a' && description[0] <= 'z')
      description[0] -= 'a' - 'A';
    rows.add(function.name, kind, function.file.empty() ? "bundled" : function.library->name,
             is_described ? text.substr(0, call_end + 1) : text, description);
  }
  for (const FunctionHelp& help : built_in_function_help())
    rows.add(help.name, help.kind, "", help.usage, help.description);
  return rows.finish();
}

/// A stream's figures are the sums of those of the queries that read it.
SystemTable streams(const SessionState& session) {
  SystemRows rows({{"name", types::string},
                   {"columns", types::string},
                   {"events_in", types::int64},
                   {"events_out", types::int64},
                   {"unmatched", types::int64},
                   {"keys", types::int64},
                   {"bytes", types::int64},
                   {"subscribers", types::int64}});
  const auto network = session.streams->network();
  stream::Counts counts = session.streams->counts();
  std::map<std::string, stream::QueryCounts> sums;
  for (const stream::Network::Query& query : network->queries) {
    const stream::QueryCounts& own = counts.queries[query.id];
    std::set<std::string> inputs;
    for (const auto side : query.plan->getSides())
      inputs.insert(stream::channel_key(side.getChannel()));
    for (const std::string& input : inputs) {
      stream::QueryCounts& sum = sums[input];
      sum.events_out += own.events_out;
      sum.unmatched += own.unmatched;
      sum.keys += own.keys;
      sum.bytes += own.bytes;
    }
  }
  for (const auto& [key, defined] : network->streams) {
    std::string columns;
    for (const Field& column : defined.columns)
      columns += (columns.empty() ? "" : ", ") + column.name + ' ' + column.type.name();
    const stream::QueryCounts& sum = sums[key];
    rows.add(defined.name, columns, counts.stream_events[key], sum.events_out, sum.unmatched,
             sum.keys, sum.bytes, counts.subscribers[key]);
  }
  return rows.finish();
}

SystemTable queries(const SessionState& session) {
  SystemRows rows({{"name", types::string},
                   {"inputs", types::string},
                   {"target", types::string},
                   {"partition", types::string},
                   {"events_in", types::int64},
                   {"events_out", types::int64},
                   {"unmatched", types::int64},
                   {"keys", types::int64},
                   {"bytes", types::int64},
                   {"text", types::string}});
  const auto network = session.streams->network();
  stream::Counts counts = session.streams->counts();
  for (const auto& [id, name, plan] : network->queries) {
    std::string inputs;
    for (const auto side : plan->getSides())
      inputs.append(inputs.empty() ? "" : ", ").append(view(side.getChannel().getName()));
    const stream::QueryCounts& own = counts.queries[id];
    rows.add(name, inputs, view(plan->getTarget().getName()), view(plan->getPartition()),
             own.events_in, own.events_out, own.unmatched, own.keys, own.bytes,
             view(plan->getText()));
  }
  return rows.finish();
}

SystemTable workers(const SessionState& session) {
  SystemRows rows({{"id", types::int64},
                   {"host", types::string},
                   {"threads", types::int64},
                   {"local", types::boolean},
                   {"tasks_running", types::int64},
                   {"tasks_done", types::int64}});
  for (const auto& [id, worker] : session.roster->workers()) {
    size_t running = 0;
    for (const auto& load : worker->loads) running += load;
    rows.add(id, is_utf8(worker->host) ? worker->host : "", worker->threads,
             integer_constant(types::boolean, worker->is_local), running,
             worker->tasks_done.load());
  }
  return rows.finish();
}

SystemTable jobs(const SessionState& session) {
  SystemRows rows({{"id", types::int64},
                   {"session", types::int64},
                   {"statement", types::string},
                   {"state", types::string},
                   {"tasks_done", types::int64},
                   {"tasks", types::int64},
                   {"retries", types::int64},
                   {"seconds", types::float64}});
  constexpr std::array states{"running", "waiting", "finished", "failed", "cancelled"};
  for (const JobList::Entry& job : session.jobs->entries()) {
    // The text of another session's statement may hold secrets.
    const bool is_own = session_of(job.id) == session.id;
    rows.add(job.id, session_of(job.id),
             is_own ? text_constant(job.text) : null_constant(types::string),
             states[static_cast<size_t>(job.state)], job.progress.tasks_done, job.progress.tasks,
             job.progress.retries, double_constant(job.elapsed.count()));
  }
  return rows.finish();
}

}  // namespace

std::string key_roles(const Table& table, size_t column) {
  std::string roles;
  const auto add = [&](std::string_view role, const std::vector<uint32_t>& key) {
    if (const auto at = std::ranges::find(key, column); at != key.end())
      roles += fmt::format("{}{} {}", roles.empty() ? "" : ", ", role, at - key.begin() + 1);
  };
  add("partition", table.partitioned_by);
  add("sort", table.sorted_by);
  return roles;
}

std::vector<std::string> system_table_names() {
  return {"tables",  "partitions", "views", "functions", "imdcs",  "streams",
          "queries", "workers",    "jobs",  "databases", "columns"};
}

std::optional<SystemTable> system_table(std::string_view name, SessionState& session) {
  if (same_name(name, "tables")) return tables(session);
  if (same_name(name, "partitions")) return partitions(session);
  if (same_name(name, "databases")) return databases(session);
  if (same_name(name, "columns")) return columns(session);
  if (same_name(name, "views")) return views(session);
  if (same_name(name, "functions")) return functions(session);
  if (same_name(name, "imdcs")) return imdcs(session);
  if (same_name(name, "streams")) return streams(session);
  if (same_name(name, "queries")) return queries(session);
  if (same_name(name, "workers")) return workers(session);
  if (same_name(name, "jobs")) return jobs(session);
  return std::nullopt;
}

}  // namespace weft::plan

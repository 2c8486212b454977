#include "dataflow/storage/table.hpp"

#include "codecs/batch_bytes.hpp"
#include "codecs/wire_types.hpp"

namespace weft {

Database Database::decode(const Bytes& record) {
  const Message<wire::Database> in(record);
  return {std::string(view(in->getName())), read_scheme(in->getScheme())};
}

Bytes Database::encode() const {
  return Message<wire::Database>::build([&](wire::Database::Builder out) {
           out.setName(as_text(name));
           write_scheme(out.initScheme(scheme.size()), scheme);
         })
      .bytes();
}

View View::decode(const Bytes& record) {
  const Message<wire::View> in(record);
  return {std::string(view(in->getDatabase())), std::string(view(in->getName())),
          std::string(view(in->getQuery())), read_strings(in->getColumns())};
}

Bytes View::encode() const {
  return Message<wire::View>::build([&](wire::View::Builder out) {
           out.setDatabase(as_text(database));
           out.setName(as_text(name));
           out.setQuery(as_text(query));
           auto names = out.initColumns(columns.size());
           for (size_t i = 0; i < columns.size(); ++i) names.set(i, as_text(columns[i]));
         })
      .bytes();
}

Table Table::decode(int64_t id, const Bytes& record) {
  const Message<wire::Table> in(record);
  Table table{id, std::string(view(in->getDatabase())), std::string(view(in->getName()))};
  for (const auto column : in->getColumns()) {
    table.add_column({std::string(view(column.getName())), read_type(column.getType())},
                     column.getId(),
                     column.hasFill() ? decode_vector(copy_bytes(column.getFill())) : Vector{});
  }
  table.scheme = read_scheme(in->getScheme());
  table.partitioned_by = read_numbers(in->getPartitionedBy());
  table.sorted_by = read_numbers(in->getSortedBy());
  table.compressed = in->getCompressed();
  return table;
}

Bytes Table::encode() const {
  return Message<wire::Table>::build([&](wire::Table::Builder out) {
           out.setDatabase(as_text(database));
           out.setName(as_text(name));
           auto list = out.initColumns(columns.size());
           for (size_t i = 0; i < columns.size(); ++i) {
             list[i].setId(column_ids[i]);
             list[i].setName(as_text(columns[i].name));
             write_type(list[i].initType(), columns[i].type);
             if (fills[i].size != 0) list[i].setFill(as_data(encode_vector(fills[i])));
           }
           write_scheme(out.initScheme(scheme.size()), scheme);
           out.setPartitionedBy(as_list(partitioned_by));
           out.setSortedBy(as_list(sorted_by));
           out.setCompressed(compressed);
         })
      .bytes();
}

void Table::add_column(Field column, uint32_t column_id, Vector fill) {
  columns.push_back(std::move(column));
  column_ids.push_back(column_id);
  fills.push_back(std::move(fill));
}

std::optional<size_t> Table::level_unlike(const Table& other) const {
  for (size_t level = 0; level < std::min(scheme.size(), other.scheme.size()); ++level) {
    if (columns[partitioned_by[level]].type.family() !=
        other.columns[other.partitioned_by[level]].type.family())
      return level;
  }
  return std::nullopt;
}

std::optional<uint32_t> Table::leading_column() const {
  for (const uint32_t column : sorted_by) {
    bool is_fixed = false;
    for (size_t level = 0; level < scheme.size(); ++level)
      is_fixed =
          is_fixed || (partitioned_by[level] == column && scheme[level].kind == Level::Kind::value);
    if (!is_fixed) return column;
  }
  return std::nullopt;
}

void Table::describe_write(wire::Stage::Write::Builder out, const std::string& folder) const {
  out.setFolder(as_text(folder));
  out.setColumns(as_list(column_ids));
  out.setSortedBy(as_list(sorted_by));
  out.setPartitioned(!scheme.empty());
  out.setCompresses(compressed);
  if (const auto leading = leading_column()) out.setLeadingColumn(static_cast<int32_t>(*leading));
}

bool Segment::is_continued_by(const Segment& next) const {
  return record->hasLastKey() && next.record->hasFirstKey() &&
         read_strings(record->getLastKey()) <= read_strings(next.record->getFirstKey());
}

}  // namespace weft

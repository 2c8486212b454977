// Functions whose output shows what the host gave them.

#include <functional>
#include <map>

#include <weft/plugin.hpp>

namespace {

using weft::Contract;
using weft::Emitter;
using weft::Output;

std::vector<weft::ClauseValue> values_of(const Contract& contract, const std::string& name) {
  const auto clause = contract.optional_clause(name);
  return clause ? clause->values() : std::vector<weft::ClauseValue>{};
}

/// Each key, and for each input the ids of its rows, as "3 1 2 ".
struct Trace {
  explicit Trace(Contract& contract) {
    Output output = Output().with_keys();
    for (size_t i = 0; i < contract.input_count(); ++i) {
      ids.push_back(contract.input(i).column<int64_t>("id"));
      output += Output().with<std::string>("ids_" + contract.input(i).name());
    }
    contract.set_output(output);
    contract.complete();
  }

  void operate_on_multiple_inputs(weft::Inputs inputs, Emitter& out) const {
    for (size_t i = 0; i < inputs.size(); ++i) {
      std::string listed;
      for (const auto row : inputs[i]) listed += std::to_string(row[ids[i]].value_or(-1)) + ' ';
      out.add(listed);
    }
    out.end_row();
  }

  std::vector<weft::Column<int64_t>> ids;
};

/// Adds each row's place in its key, and declares what its clauses say. Unless it keeps the order,
/// it gives each key's rows backwards.
struct Numbered {
  explicit Numbered(Contract& contract) {
    const weft::Input input = contract.input();
    for (const auto& key : values_of(contract, "needs_key")) input.needs_partitioning(key.text());
    for (const auto& key : values_of(contract, "needs_descending"))
      input.needs_order(key.text(), true);
    for (const auto& promise : values_of(contract, "keeps")) {
      forwards = promise.choice({"partitioning", "order"}) == 1;
      forwards ? contract.keeps_order() : contract.keeps_partitioning();
    }
    const auto name = contract.optional_clause("name");
    contract.set_output(input.columns().with<int64_t>(name ? name->single_value() : "n"));
    contract.complete();
  }

  void operate_on_partition(weft::Rows rows, Emitter& out) const {
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t place = forwards ? i : rows.size() - 1 - i;
      out.emit(rows[place], place);
    }
  }

  bool forwards = false;
};

/// Gives each row as many times as an expression says.
struct Repeated {
  explicit Repeated(Contract& contract)
      : times(contract.input().column<int32_t>(
            contract.input().bind(contract.use_clause("times").single()))) {
    contract.set_output(contract.input().columns().with<int32_t>("turn"));
    contract.complete();
  }

  void operate_on_some_rows(weft::Rows rows, Emitter& out) const {
    for (const auto row : rows) {
      for (int32_t turn = 0; turn < row[times].value_or(0); ++turn) out.emit(row, turn);
    }
  }

  weft::Column<int32_t> times;
};

/// For each key, by spans: the sum of v times its place, its NULLs, and whether it came in pieces.
struct BySpans {
  explicit BySpans(Contract& contract) : v(contract.input().column<int64_t>("v")) {
    contract.set_output(
        Output().with_keys().with<int64_t>("sum").with<int64_t>("nulls").with<bool>("chunked"));
    contract.complete();
  }

  void operate_on_partition(weft::Rows rows, Emitter& out) const {
    int64_t place = 0;
    int64_t sum = 0;
    int64_t nulls = 0;
    for (const weft::Chunk chunk : rows.chunks()) {
      const auto values = chunk.values(v);
      if (values.size() > WEFT_CHUNK_ROWS) throw std::length_error("a chunk is too long");
      for (size_t i = 0; i < values.size(); ++i, ++place)
        chunk.is_null(v, i) ? ++nulls : sum += values[i] * place;
    }
    out.emit(sum, nulls, rows.chunks().size() > 1);
  }

  weft::Column<int64_t> v;
};

/// One row for each instance: how many rows it saw, and how often it has begun and drained.
struct Tally {
  explicit Tally(Contract& contract) {
    contract.set_output(Output().with<int64_t>("seen").with<int>("begun").with<int>("drained"));
    contract.complete();
  }

  void begin(weft::Inputs /*inputs*/) { ++begun; }
  void operate_on_multiple_inputs(weft::Inputs inputs, Emitter& /*out*/) {
    for (size_t i = 0; i < inputs.size(); ++i) seen += inputs[i].size();
  }
  void drain_output_rows(Emitter& out) { out.emit(seen, begun, ++drained); }

  size_t seen = 0;
  int begun = 0;
  int drained = 0;
};

/// Adds the id of the first row of the DIMENSION input `names` that has the same k.
struct Lookup {
  explicit Lookup(Contract& contract)
      : names(contract.find_input("names").value().index()),
        wanted(contract.input(1 - names).column<std::string_view>("k")),
        offered(contract.input(names).column<std::string_view>("k")) {
    contract.set_output(
        contract.input(1 - names).columns().with(contract.input(names).find("id"), "found"));
    contract.complete();
  }

  void begin(weft::Inputs inputs) {
    for (const auto row : inputs[names]) index.emplace(row[offered], row);
  }
  void operate_on_some_rows(weft::Rows rows, Emitter& out) const {
    for (const auto row : rows) {
      const auto found = index.find(row[wanted]);
      out.emit(row, found == index.end() ? std::nullopt : std::optional(found->second));
    }
  }

  size_t names;
  weft::Column<std::string_view> wanted;
  weft::Column<std::string_view> offered;
  std::map<std::optional<std::string_view>, weft::Row> index;
};

/// Reads the column v as TYPE, in the C++ type that LAYOUT names, and gives it back.
struct Echo {
  explicit Echo(Contract& contract) {
    switch (contract.use_clause("layout").single().choice({"bool", "i32", "i64", "f64", "text"})) {
      case 0: agree<bool>(contract); break;
      case 1: agree<int32_t>(contract); break;
      case 2: agree<int64_t>(contract); break;
      case 3: agree<double>(contract); break;
      default: agree<std::string_view>(contract);
    }
    contract.complete();
  }

  template <class T>
  void agree(Contract& contract) {
    const std::string type = contract.use_clause("type").single_value();
    const auto v = contract.input().column<T>("v", type);
    contract.set_output(Output().with<T>("v", type == "TICKS" ? "LONG" : type));
    echo = [v](weft::Row row, Emitter& out) { out.emit(row[v]); };
  }

  void operate_on_some_rows(weft::Rows rows, Emitter& out) const {
    for (const auto row : rows) echo(row, out);
  }

  std::function<void(weft::Row, Emitter&)> echo;
};

/// A row for each value of its clauses, as the getter of that name sees it.
struct Clauses {
  explicit Clauses(Contract& contract) {
    for (const auto& value : values_of(contract, "texts")) lines.push_back(value.text());
    for (const auto& value : values_of(contract, "numbers")) note(value.number());
    for (const auto& value : values_of(contract, "integers")) note(value.integer());
    for (const auto& value : values_of(contract, "booleans")) note(value.boolean());
    for (const auto& value : values_of(contract, "colours")) note(value.choice({"red", "green"}));
    for (const auto& value : values_of(contract, "parts")) {
      std::string line = value.function() + (value.is_star() ? " star" : ' ' + value.text());
      for (const std::string& symbol : value.symbols()) line += ' ' + symbol;
      lines.push_back(line + " as " + value.alias());
    }
    contract.set_output(Output().with<std::string>("line"));
    contract.complete();
  }

  void note(auto number) { lines.push_back(std::to_string(number)); }
  void operate_on_some_rows(weft::Rows /*rows*/, Emitter& /*out*/) const {}
  void drain_output_rows(Emitter& out) const {
    for (const std::string& line : lines) out.emit(line);
  }

  std::vector<std::string> lines;
};

/// The sum of v for each key, as v. With COMBINED() it is its own combiner.
struct Total {
  explicit Total(Contract& contract) : v(contract.input().column<int64_t>("v")) {
    if (contract.optional_clause("combined")) contract.set_combiner("total");
    for (const auto& key : values_of(contract, "needs_key"))
      contract.input().needs_partitioning(key.text());
    contract.set_output(Output().with_keys().with<int64_t>("v"));
    contract.complete();
  }

  void operate_on_partition(weft::Rows rows, Emitter& out) const {
    int64_t sum = 0;
    for (const auto row : rows) sum += row[v].value_or(0);
    out.emit(sum);
  }

  weft::Column<int64_t> v;
};

}  // namespace

WEFT_PLUGIN(weft::function<Trace>("trace"), weft::function<Numbered>("numbered"),
            weft::function<Repeated>("repeated"), weft::function<BySpans>("by_spans"),
            weft::function<Tally>("tally"), weft::function<Lookup>("lookup"),
            weft::function<Echo>("echo"), weft::function<Clauses>("clauses"),
            weft::function<Total>("total"))

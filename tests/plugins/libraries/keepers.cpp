// Functions that fill and read IMDCs.

#include <fstream>

#include <weft/plugin.hpp>

namespace {

using weft::Contract;
using weft::Emitter;

/// Passes its input on, tied to the IMDC c. Each method adds a letter to the file LOG, where calls
/// in any process can be counted.
struct Logged {
  explicit Logged(Contract& contract) : log(contract.use_clause("log").single_value()) {
    weft::ImdcOptions options;
    if (const auto rule = contract.optional_clause("refresh"))
      options.refresh =
          static_cast<weft::Refresh>(rule->single().choice({"stale", "always", "never"}));
    contract.set_output(contract.input().columns(), "c", options);
    if (contract.optional_clause("session")) contract.uses_session_scope();
    if (contract.optional_clause("volatile")) contract.is_volatile();
    contract.complete();
  }

  void pass_on(char letter, weft::Rows rows, Emitter& out) const {
    std::ofstream(log, std::ios::app) << letter;
    for (const auto row : rows) out.emit(row);
  }
  void operate_on_some_rows(weft::Rows rows, Emitter& out) const { pass_on('r', rows, out); }
  void operate_on_partition(weft::Rows rows, Emitter& out) const { pass_on('p', rows, out); }
  void operate_on_multiple_inputs(weft::Inputs inputs, Emitter& out) const {
    pass_on('m', inputs[0], out);
  }
  void drain_output_rows(Emitter& out) const { pass_on('d', {}, out); }

  std::string log;
};

/// Gives the columns that the IMDC c had while the statement was planned.
struct ColumnsOfC {
  explicit ColumnsOfC(Contract& contract) {
    if (const auto columns = contract.imdc_columns("c")) {
      text.clear();
      for (const auto& column : *columns) text += column.name + ':' + column.type + ' ';
    }
    contract.set_output(weft::Output().with<std::string_view>("columns"));
    contract.complete();
  }

  void operate_on_some_rows(weft::Rows /*rows*/, Emitter& out) const { out.emit(text); }

  std::string text = "absent";
};

/// Adds the sum of the IMDC c to each v.
struct PlusC {
  explicit PlusC(Contract& contract)
      : own(contract.input(0).column<int64_t>("v")),
        kept(contract.imdc_input("c").column<int64_t>("v")) {
    contract.set_output(weft::Output().with<int64_t>("v"));
    contract.complete();
  }

  void begin(weft::Inputs inputs) {
    for (const auto row : inputs[1]) sum += row[kept].value_or(0);
  }
  void operate_on_some_rows(weft::Rows rows, Emitter& out) const {
    for (const auto row : rows) out.emit(row[own].value_or(0) + sum);
  }

  weft::Column<int64_t> own;
  weft::Column<int64_t> kept;
  int64_t sum = 0;
};

/// Collects the squares of v in the IMDC c and gives their sum, unless HOW says otherwise.
struct Squares {
  explicit Squares(Contract& contract)
      : v(contract.input().column<int64_t>("v")), how(contract.use_clause("how").single_value()) {
    contract.set_output(columns);
    if (how != "for the statement") contract.uses_session_scope();
    contract.complete();
  }

  void operate_on_some_rows(weft::Rows rows, Emitter& out) {
    if (how == "only remove") return weft::Collection::remove(out, "c");
    if (!kept || how == "create twice")
      kept.emplace(out, "c", columns, how == "bad size" ? -2 : -1);
    for (const auto row : rows) kept->append(*row[v] * *row[v]);
  }

  void drain_output_rows(Emitter& out) {
    if (!kept) return;
    if (how == "create twice") operate_on_some_rows({}, out);
    if (how == "read when removed") weft::Collection::remove(out, "c");
    if (how == "wrong type") kept->column<double>(0);
    int64_t sum = 0;
    for (const auto row : kept->finalise()) sum += *row[kept->column<int64_t>(0)];
    if (how == "append when finalised") kept->append(0);
    if (how == "remove") weft::Collection::remove(out, "c");
    out.emit(sum);
  }

  weft::Output columns = weft::Output().with<int64_t>("v");
  weft::Column<int64_t> v;
  std::string how;
  std::optional<weft::Collection> kept;
};

}  // namespace

WEFT_PLUGIN(weft::function<Logged>("logged"), weft::function<ColumnsOfC>("columns_of_c"),
            weft::function<PlusC>("plus_c"), weft::function<Squares>("squares"))

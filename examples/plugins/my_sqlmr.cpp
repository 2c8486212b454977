// Passes its input on, and keeps it in an IMDC for the session. Once the IMDC exists, a call reads
// that: this function's method does not run, and its input is not scanned.

#include <weft/plugin.hpp>

namespace {

class MySqlMr {
 public:
  explicit MySqlMr(weft::Contract& contract) {
    const std::string name = contract.use_clause("IMDC_name").single_value();
    const auto stored = contract.imdc_columns(name);
    if (stored && stored->size() != contract.input().schema().size()) {
      throw std::invalid_argument("the IMDC " + name +
                                  " was filled from a table with another schema");
    }
    weft::ImdcOptions options{.refresh = weft::Refresh::never};
    if (const auto size = contract.optional_clause("imdcInMemSizeInMB"))
      options.memory_mb = size->single().integer();
    contract.set_output(contract.input().columns(), name, options);
    contract.uses_session_scope();
    contract.complete();
  }

  void operate_on_some_rows(weft::Rows rows, weft::Emitter& out) const {
    for (const auto row : rows) out.emit(row);
  }
};

}  // namespace

WEFT_PLUGIN(weft::function<MySqlMr>("my_sqlmr",
                                    "my_sqlmr(ON t IMDC_name('name') [imdcInMemSizeInMB(64)])"))

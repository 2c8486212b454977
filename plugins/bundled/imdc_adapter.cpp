#include <array>

#include <weft/plugin.hpp>

#include "plugins/bundled/bundled.hpp"

namespace weft::bundled {
namespace {

class ImdcAdapter {
 public:
  explicit ImdcAdapter(Contract& contract) {
    ImdcOptions options;
    if (const auto size = contract.optional_clause("IMDCINMEMSIZEINMB"))
      options.memory_mb = size->single().integer();
    if (const auto rule = contract.optional_clause("REFRESH")) {
      constexpr std::array rules{Refresh::stale, Refresh::always, Refresh::never, Refresh::always,
                                 Refresh::never};
      options.refresh = rules[rule->single().choice({"stale", "always", "never", "true", "false"})];
    }
    contract.set_output(contract.input().columns(), contract.use_clause("IMDC").single_value(),
                        options);
    contract.uses_session_scope();
    contract.keeps_order();
    contract.complete();
  }

  void operate_on_some_rows(Rows rows, Emitter& out) const {
    for (const Row row : rows) out.emit(row);
  }
};

}  // namespace

WeftFunction imdc_adapter() {
  return function<ImdcAdapter>("imdc_adapter",
                               "imdc_adapter(ON t IMDC('name') [IMDCINMEMSIZEINMB(64)] "
                               "[REFRESH('stale' | 'always' | 'never')]): "
                               "the rows of its input, kept for the session.");
}

}  // namespace weft::bundled

#include <weft/plugin.hpp>

#include "plugins/bundled/bundled.hpp"

namespace weft::bundled {
namespace {

class Tokenize {
 public:
  explicit Tokenize(Contract& contract) {
    if (const auto clause = contract.optional_clause("DELIMITER"))
      delimiter_ = clause->single_value();
    if (delimiter_.empty()) throw std::invalid_argument("the clause DELIMITER cannot be empty");
    for (const InputColumn& column : contract.input().schema()) {
      if (column.is_text()) columns_.push_back(contract.input().column<std::string_view>(column));
    }
    if (columns_.empty()) throw std::invalid_argument("its input has no text column");
    contract.set_output(Output().with<std::string_view>("token"));
    contract.complete();
  }

  void operate_on_some_rows(Rows rows, Emitter& out) const {
    for (const Row row : rows) {
      for (const auto column : columns_) {
        const std::string_view text = row[column].value_or("");
        for (size_t start = 0, end = 0; start < text.size(); start = end + delimiter_.size()) {
          end = std::min(text.find(delimiter_, start), text.size());
          if (end > start) out.emit(text.substr(start, end - start));
        }
      }
    }
  }

 private:
  std::string delimiter_ = " ";
  std::vector<Column<std::string_view>> columns_;
};

}  // namespace

WeftFunction tokenize() {
  return function<Tokenize>("tokenize",
                            "tokenize(ON t [DELIMITER(' ')]): a row with a token for each piece of "
                            "each text column. Empty pieces are left out.");
}

}  // namespace weft::bundled

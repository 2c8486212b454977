#include "plugins/bundled/bundled.hpp"

#include <array>

namespace weft::bundled {

const WeftPlugin& plugin() {
  static const std::array functions{attribution(), imdc_adapter(), kmeans_step(), npath(),
                                    pivot(),       sessionize(),   tokenize(),    unpack()};
  static const WeftPlugin all{WEFT_ABI_VERSION, functions.size(), functions.data()};
  return all;
}

}  // namespace weft::bundled

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "codecs/text_window.hpp"
#include "codecs/type_guess.hpp"

/// JSON Lines: one object on each line that is not blank.
namespace weft {

/// Whether the first line that is not blank starts as an object does.
bool starts_as_json(TextWindow& window);

/// The keys of a file in order of first appearance, one for all cases of a name. It asks `goes_on`
/// after the first object, and then after each block.
std::vector<GuessedColumn> survey_json(TextWindow window, const Notation& notation,
                                       const std::function<bool()>& goes_on);

/// Reads the `wanted` ones among `names`. A cell is a string's text, or any other value as it is
/// written. An absent key or a null is NULL. A key that is none of the `names` is a fault, unless
/// the reader `allows_others`.
std::unique_ptr<CellReader> read_json(std::shared_ptr<TextWindow> window,
                                      const std::vector<std::string>& names,
                                      std::span<const TextColumn> wanted, bool allows_others);

}  // namespace weft

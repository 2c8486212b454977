#pragma once

#include "../run.hpp"

namespace weft::command {

/// `weft shell`, which uses neither the script of the request nor `follow`. Returns the exit
/// status: with input that is not a terminal, `failed_statement` if any has failed.
int shell(const RunRequest& request);

}  // namespace weft::command

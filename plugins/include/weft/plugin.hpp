#pragma once

/// The plugin SDK. It is all in headers, and needs neither libarrow nor libweft. A function is a
/// class whose constructor takes a `weft::Contract&`, with one or more of these methods:
///
///     void operate_on_some_rows(weft::Rows rows, weft::Emitter& out);
///     void operate_on_partition(weft::Rows rows, weft::Emitter& out);
///     void operate_on_multiple_inputs(weft::Inputs inputs, weft::Emitter& out);
///
/// and, if it wants them:
///
///     void begin(weft::Inputs inputs);              // Once, first. Has the DIMENSION inputs.
///     void drain_output_rows(weft::Emitter& out);   // Once, last, even if there was no row.
///
/// An exception from any of them fails the statement with its message.

#include <weft/plugin/collection.hpp>
#include <weft/plugin/contract.hpp>
#include <weft/plugin/definition.hpp>
#include <weft/plugin/emitter.hpp>
#include <weft/plugin/rows.hpp>

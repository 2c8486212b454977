#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace weft {

/// Where one statement spent its time. Its size does not grow with the number of rows, groups,
/// tasks or rounds. Long texts are cut short.
struct Profile {
  using Time = std::chrono::nanoseconds;

  struct Group {
    std::string key;     ///< Such as "day = '2024-01-02', symbol in bucket 3 of 16".
    uint64_t parts = 0;  ///< More than one if it was split.
    uint64_t rows_in = 0;
    uint64_t rows_out = 0;
    Time busy{};
  };

  /// Its figures are of the tasks that were done, summed over all the runs of its job.
  struct Stage {
    uint32_t job = 0;     ///< From 1. The fill of an IMDC is a job of its own.
    uint32_t number = 0;  ///< In its job, as EXPLAIN gives it.
    uint64_t runs = 0;    ///< The rounds of `imr` are runs of one job.
    bool on_reducers = false;
    std::string grouping;
    std::vector<std::string> steps;
    std::vector<uint32_t> reads;  ///< Positions of earlier stages.

    uint64_t tasks = 0;
    uint64_t rows_in = 0;       ///< That its sources hold, even if a LIMIT leaves some unread.
    bool guesses_rows = false;  ///< It reads text files, whose `rows_in` are estimates.
    uint64_t rows_out = 0;
    uint64_t moved_bytes = 0;  ///< Passed to a later stage, an IMDC or the reader of the result.
    uint64_t spilled_bytes = 0;
    Time elapsed{};  ///< From the start of its first task to the end of its last.
    Time busy{};     ///< Of all threads together.

    // Of its slowest run.
    uint64_t groups = 0;
    std::vector<Group> slowest;
    /// The times of the groups, longest first: all, or those at even steps from first to last.
    std::vector<Time> spread;
  };

  /// A task on a mapper or reducer. Where there are many, it stands for several in a row.
  struct Span {
    uint32_t stage = 0;  ///< A position in `stages`.
    uint64_t tasks = 0;
    Time began{};  ///< Since the statement began.
    Time ended{};
    bool is_done = false;  ///< Otherwise it failed, was stopped, or was lost with its worker.
  };

  struct Runner {
    uint32_t worker = 0;  ///< 0 for the coordinator's own process.
    bool is_reducer = false;
    uint32_t thread = 0;
    std::vector<Span> spans;
  };

  std::string statement;
  uint32_t line = 0;
  std::string failure;  ///< The cause, if it failed.
  Time elapsed{};
  std::vector<Stage> stages;
  std::vector<Runner> runners;
};

/// For people: "1.25 ms", "38.1 MiB" and "1,234,567".
std::string readable_time(Profile::Time time);
std::string readable_bytes(uint64_t bytes);
std::string readable_count(uint64_t count);

}  // namespace weft

#include "engine/jobs/bench/bench.h"

#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "engine/jobs/requests/common_options.h"
#include "engine/schemes/table.h"

namespace pqsign {
namespace {

class BenchAction final : public Action {
 public:
  explicit BenchAction(Options& options) {
    describe_algorithm(options, builtin_algorithms(), algorithm_, "One algorithm (default: all)");
    const auto take_operation = [this](const std::string& name) {
      request_.operation = static_cast<Operation>(std::ranges::find(operation_names, name) - operation_names.begin());
    };
    options.value({"--op", "OP", "keygen, sign, verify, encaps or decaps"}, take_operation)
        .one_of({operation_names.begin(), operation_names.end()});
    options.choice({"--keys", "HOW", "one (the default), or many: one for each item"}, {"one", "many"},
                   request_.many_keys);
    options.number("--seconds", request_.seconds, 3600.0, "For each measure (default: 1)");
    options.flag("--json", json_, "Print a JSON record for each measure");
    options.text({"--svg", "FILE", "Sweep batch sizes and streams, and draw them"}, request_.chart);
    options.text({"--report", "FILE", "Write the measures: JSON, or .md"}, request_.report);
    describe_force(options, request_.force);
    tuning_.describe(options);
    options.also_check([this] {
      if (json_ && request_.report == "-") throw RequestError("--json and --report cannot share standard output");
    });
  }

  int run() override {
    if (algorithm_ == nullptr && request_.chart) algorithm_ = &charted_by_default();
    if (algorithm_ != nullptr) request_.algorithms = {algorithm_};
    request_.self_check = !tuning_.no_self_check;
    request_.devices = tuning_.devices;
    pqsign::run(Console().environment(), request_, [this](const Measure& measure) { show(measure); });
    return EXIT_SUCCESS;
  }

 private:
  const Algorithm& charted_by_default() const {
    const Algorithm& usual = default_algorithm(builtin_algorithms());
    const bool has_operation = !request_.operation || offers(usual, *request_.operation);
    return has_operation ? usual : *find_algorithm(builtin_algorithms(), "ml-kem-768");
  }

  void show(const Measure& measure) {
    if (request_.report == "-") return;
    if (json_) return print(to_json(measure));
    constexpr std::string_view columns = "{:<20}{:<8}{:<14}{:<5}{:>8}{:>7}{:>12}{:>12}  {:<12}{}\n";
    if (!std::exchange(heading_shown_, true)) {
      print(fmt::format(columns, "alg", "op", "device", "keys", "threads", "batch", "per second", "latency ms",
                        "self-check", "hardware"));
    }
    print(fmt::format(columns, measure.alg, measure.op, measure.device, measure.keys, measure.threads,
                      measure.batch_size, fmt::format("{:.0f}", measure.ops_per_second),
                      fmt::format("{:.2f}", measure.latency_ms), measure.self_check_in_words(), measure.hardware()));
  }

  Bench request_;
  const Algorithm* algorithm_ = nullptr;
  bool json_ = false;
  Tuning tuning_;
  bool heading_shown_ = false;
};

}  // namespace

constexpr Command bench_command = {
    .name = "bench",
    .description = "Time the back ends",
    .examples = "pqsign bench --alg ml-dsa-65 --op sign",
    .make = make_action<BenchAction>,
};

}  // namespace pqsign

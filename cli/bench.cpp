#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/log.h"
#include "cli/output.h"
#include "engine/device/benchmark.h"
#include "engine/device/gpu/cuda.h"
#include "engine/device/self_test.h"
#include "engine/schemes/table.h"
#include "formats/reports/report.h"

namespace pqsign {
namespace {

constexpr std::array<std::pair<std::string_view, Operation>, 5> operations = {{{"keygen", Operation::Keygen},
                                                                               {"sign", Operation::Sign},
                                                                               {"verify", Operation::Verify},
                                                                               {"encaps", Operation::Encaps},
                                                                               {"decaps", Operation::Decaps}}};

// True if there is no name.
bool offers_named(const Algorithm& algorithm, const OptionalText& name) {
  return std::ranges::any_of(operations, [&](const auto& operation) {
    return (!name || operation.first == *name) && offers(algorithm, operation.second);
  });
}

// More threads than streams, so that drawing one batch's randomness leaves no stream idle.
unsigned feeding_threads(unsigned streams) { return streams + streams / 4; }

class Bench {
 public:
  explicit Bench(const BenchOptions& options) : options_(options) {}

  // A chart sweeps whatever was not fixed, and keeps to one algorithm and operation unless told otherwise.
  void run() {
    const bool sweep = options_.svg.has_value();
    const unsigned fixed_streams = options_.devices.streams;
    bool first = true;
    for (const unsigned streams : sweep&& fixed_streams == 0 ? std::vector{1U, 2U, 8U} : std::vector{fixed_streams}) {
      DeviceOptions device_options = options_.devices;
      device_options.streams = streams;
      if (device_options.names == "auto") device_options.names = cuda::survey().usable.empty() ? "cpu" : "cpu,cuda";
      for (const Devices devices(device_options, log::warning); const Devices::Device* device : devices.list()) {
        if (first || device->gpu) run_device(*device, sweep);
      }
      first = false;
    }
    if (sweep) Output::write_whole(*options_.svg, to_svg(measures_));
  }

 private:
  bool wanted(const Algorithm& algorithm, bool sweep) const {
    if (options_.alg) return &algorithm == find_algorithm(builtin_algorithms(), *options_.alg);
    if (!algorithm.post_quantum || !offers_named(algorithm, options_.op)) return false;
    if (!sweep) return true;
    const Algorithm& usual = *find_algorithm(builtin_algorithms(), KeygenOptions().alg);
    return &algorithm ==
           (offers_named(usual, options_.op) ? &usual : find_algorithm(builtin_algorithms(), "ml-kem-768"));
  }

  void run_device(const Devices::Device& device, bool sweep) {
    std::vector<size_t> sizes = {device.batch_size};
    if (sweep && options_.devices.batch_size == 0) sizes = {1, 4, 16, 64, 256, 1024};
    if (sizes.size() > 1 && device.gpu) sizes.insert(sizes.end(), {4096, 16384, 65536});
    for (const Algorithm* row : builtin_algorithms()) {
      const Algorithm& algorithm = *row;
      if (!wanted(algorithm, sweep)) continue;
      const Operation charted = algorithm.signs() ? Operation::Sign : Operation::Encaps;
      self_test(*device.backend, algorithm);
      for (const auto& [name, operation] : operations) {
        if (!offers(algorithm, operation)) continue;
        if (options_.op ? name != *options_.op : sweep && operation != charted) continue;
        for (const size_t size : sizes) run_one(device, algorithm, name, operation, size);
      }
    }
  }

  void run_one(const Devices::Device& device, const Algorithm& algorithm, std::string_view name, Operation operation,
               size_t batch_size) {
    const unsigned threads = device.gpu ? feeding_threads(device.capacity) : device.capacity;
    const Measurement measured =
        measure(*device.backend, {algorithm, operation, options_.keys == "many", !options_.no_self_check, batch_size,
                                  threads, options_.seconds});
    const Measure& m = measures_.emplace_back(
        Measure{std::string(algorithm.name), std::string(name), device.backend->info().name, options_.keys, threads,
                device.gpu ? device.capacity : 0, batch_size, measured.operations_per_second, measured.latency_ms});
    if (options_.json) return print(to_json(m));
    constexpr std::string_view columns = "{:<12}{:<8}{:<14}{:<5}{:>8}{:>7}{:>12}{:>12}\n";
    if (measures_.size() == 1) {
      print(fmt::format(columns, "alg", "op", "device", "keys", "threads", "batch", "a second", "latency ms"));
    }
    print(fmt::format(columns, m.alg, m.op, m.device, m.keys, m.threads, m.batch_size,
                      fmt::format("{:.0f}", m.ops_per_second), fmt::format("{:.2f}", m.latency_ms)));
  }

  const BenchOptions& options_;
  std::vector<Measure> measures_;
};

}  // namespace

ExitStatus bench(const BenchOptions& options) {
  if (const Algorithm* algorithm = options.alg ? find_algorithm(builtin_algorithms(), *options.alg) : nullptr) {
    if (!algorithm->post_quantum) throw RequestError("bench times post-quantum algorithms only");
    if (!offers_named(*algorithm, options.op)) {
      throw RequestError(fmt::format("{} has no operation '{}'", algorithm->name, *options.op),
                         "leave out --op or --alg");
    }
  }
  Bench(options).run();
  return Success;
}

}  // namespace pqsign

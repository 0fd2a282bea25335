#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/log.h"
#include "cli/output.h"
#include "engine/benchmark.h"
#include "engine/gpu/cuda.h"
#include "engine/self_test.h"
#include "formats/report.h"

namespace pqsign {
namespace {

constexpr std::array<std::pair<std::string_view, Operation>, 3> operations = {
    {{"keygen", Operation::Keygen}, {"sign", Operation::Sign}, {"verify", Operation::Verify}}};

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
  void run_device(const Devices::Device& device, bool sweep) {
    std::vector<size_t> sizes = {device.batch_size};
    if (sweep && options_.devices.batch_size == 0) sizes = {1, 4, 16, 64, 256, 1024};
    if (sizes.size() > 1 && device.gpu) sizes.insert(sizes.end(), {4096, 16384, 65536});
    for (const Algorithm& algorithm : algorithms()) {
      const bool usual = sweep ? algorithm.name == KeygenOptions().alg : algorithm.post_quantum();
      if (options_.alg ? &algorithm != find_algorithm(*options_.alg) : !usual) continue;
      self_test(*device.backend, algorithm);
      for (const auto& [name, operation] : operations) {
        if (options_.op ? name != *options_.op : sweep && operation != Operation::Sign) continue;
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
    constexpr std::string_view columns = "{:<11}{:<8}{:<14}{:<5}{:>8}{:>7}{:>12}{:>12}\n";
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
  if (options.alg && !find_algorithm(*options.alg)->post_quantum())
    throw Error("bench times post-quantum algorithms only");
  Bench(options).run();
  return Success;
}

}  // namespace pqsign

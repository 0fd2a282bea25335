#include "engine/jobs/bench/bench.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/device/cpu/cpu.h"
#include "engine/device/gpu/cuda.h"
#include "engine/device/self_test.h"
#include "engine/jobs/run/plan.h"

namespace pqsign {
namespace {

std::string_view name_of(Operation operation) { return operation_names[static_cast<size_t>(operation)]; }

// More threads than streams, so that drawing a batch's randomness and taking its checksum leave no stream idle.
unsigned feeding_threads(unsigned streams) { return streams + streams / 2; }

std::vector<const Algorithm*> algorithms_to_time(Algorithms all, const Bench& request) {
  for (const Algorithm* named : request.algorithms) {
    if (!named->post_quantum) throw RequestError("bench times post-quantum algorithms only");
    if (request.operation && !offers(*named, *request.operation)) {
      throw RequestError(fmt::format("{} has no operation '{}'", named->name, name_of(*request.operation)),
                         "leave out {--op} or {--alg}");
    }
  }
  std::vector<const Algorithm*> algorithms = request.algorithms;
  if (!algorithms.empty()) return algorithms;
  std::ranges::copy_if(all, std::back_inserter(algorithms), [&](const Algorithm* algorithm) {
    return algorithm->post_quantum && algorithm->bound_to.empty() &&
           (!request.operation || offers(*algorithm, *request.operation));
  });
  return algorithms;
}

class Timing {
 public:
  Timing(const Environment& environment, const Bench& request, const std::function<void(const Measure&)>& measured)
      : listener_(environment.listener),
        request_(request),
        algorithms_(algorithms_to_time(environment.algorithms, request)),
        measured_(measured) {}

  std::vector<Measure> run() {
    const bool sweep = request_.chart && request_.devices.streams == 0;
    bool first = true;
    for (const unsigned streams : sweep ? std::vector{1U, 2U, 8U} : std::vector{request_.devices.streams}) {
      DeviceOptions options = request_.devices;
      options.streams = streams;
      if (options.names == "auto") options.names = cuda::survey().usable.empty() ? "cpu" : "cpu,cuda";
      const Devices devices(options, warnings_to(listener_));
      for (const Devices::Device* device : devices.list()) {
        if (!first && !device->gpu) continue;
        for (const Algorithm* algorithm : algorithms_) time(*device, *algorithm);
      }
      first = false;
    }
    return std::move(measures_);
  }

 private:
  std::vector<size_t> batch_sizes(const Devices::Device& device, const Algorithm& algorithm) const {
    if (!request_.chart || device.size_given) return {device.batch_size_for(std::array{&algorithm})};
    std::vector<size_t> sizes = {1, 4, 16, 64, 256, 1024};
    if (device.gpu) sizes.insert(sizes.end(), {4096, 16384, 65536});
    return sizes;
  }

  bool is_wanted(const Algorithm& algorithm, Operation operation) const {
    if (request_.operation) return operation == *request_.operation;
    if (request_.chart) return operation == (algorithm.signs() ? Operation::Sign : Operation::Encaps);
    return offers(algorithm, operation);
  }

  void time(const Devices::Device& device, const Algorithm& algorithm) {
    self_test(*device.backend, algorithm);
    for (size_t index = 0; index < operation_names.size(); ++index) {
      const auto operation = static_cast<Operation>(index);
      if (!is_wanted(algorithm, operation)) continue;
      for (const size_t size : batch_sizes(device, algorithm)) time(device, algorithm, operation, size);
    }
  }

  void time(const Devices::Device& device, const Algorithm& algorithm, Operation operation, size_t batch_size) {
    const unsigned threads = device.gpu ? feeding_threads(device.capacity) : device.capacity;
    const Measurement result = measure(*device.backend, {algorithm, operation, request_.many_keys, request_.self_check,
                                                         batch_size, threads, request_.seconds});
    measured_(measures_.emplace_back(
        Measure{.alg = std::string(algorithm.name),
                .op = std::string(name_of(operation)),
                .device = device.backend->info().name,
                .keys = request_.many_keys ? "many" : "one",
                .threads = threads,
                .streams = device.gpu ? device.capacity : 0,
                .batch_size = batch_size,
                .ops_per_second = result.operations_per_second,
                .latency_ms = result.latency_ms,
                .self_check = operation == Operation::Sign ? std::optional(request_.self_check) : std::nullopt,
                .model = device.backend->info().model,
                .cpu = cpu::open(cpu::fastest_path())->info().model}));
  }

  Listener& listener_;
  const Bench& request_;
  const std::vector<const Algorithm*> algorithms_;
  const std::function<void(const Measure&)>& measured_;
  std::vector<Measure> measures_;
};

}  // namespace

void run(const Environment& environment, const Bench& request, const std::function<void(const Measure&)>& measured) {
  Plan plan(environment, request.force);
  PlannedOutput* chart = request.chart ? &plan.add_output(*request.chart, chart_kind()) : nullptr;
  PlannedOutput* report = request.report ? &plan.add_output(*request.report, report_kind(*request.report)) : nullptr;
  plan.approve();
  const std::vector<Measure> measures = Timing(environment, request, measured).run();
  if (chart != nullptr) chart->write_whole(to_svg(measures));
  if (report != nullptr) report->write_whole(report_text(report->path(), measures));
}

}  // namespace pqsign

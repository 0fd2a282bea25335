// Throughput from host memory to host memory, through the calls that the commands make.
#pragma once

#include "engine/core/scheme/backend.h"

namespace pqsign {

enum class Operation { Keygen, Sign, Verify, Encaps, Decaps };

inline bool offers(const Algorithm& algorithm, Operation operation) {
  if (operation == Operation::Sign || operation == Operation::Verify) return algorithm.signs();
  return operation == Operation::Keygen || algorithm.encapsulates();
}

struct Benchmark {
  const Algorithm& algorithm;
  Operation operation;
  bool many_keys;  // every item brings its own encoded key, and nothing derived from it serves another item
  bool self_check;
  size_t batch_size;
  unsigned threads;  // each keeps one batch in flight
  double seconds;
};

struct Measurement {
  double operations_per_second;
  double latency_ms;  // of one batch, on average
};

// Afterwards checks a sample of the results on the portable back end, and throws DeviceError if one is wrong.
Measurement measure(Backend& backend, const Benchmark& benchmark);

}  // namespace pqsign

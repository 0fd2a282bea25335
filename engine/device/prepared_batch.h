// What a benchmark runs again and again: one batch with all its arrays, in the back end's own memory.
#pragma once

#include <memory>

#include "engine/device/benchmark.h"

namespace pqsign {

// Keys back to back, which protect nothing that matters.
struct KeyPairs {
  Bytes public_keys;
  Bytes private_keys;
};

class PreparedBatch {
 public:
  // Makes the inputs too: signatures to verify, or ciphertexts to decapsulate.
  static std::unique_ptr<PreparedBatch> make(Backend& backend, const Benchmark& benchmark, const KeyPairs& keys);

  virtual ~PreparedBatch() = default;

  virtual void run(Backend& backend) = 0;

  // Checks a sample of the last run's results.
  virtual bool agrees_with(Backend& oracle) const = 0;
};

}  // namespace pqsign

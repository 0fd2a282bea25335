// What runs steps: the lanes of some cores, or a GPU's stream.
#pragma once

#include "engine/core/gpu/stream.h"
#include "engine/schemes/slhdsa/steps.h"

namespace pqsign::slhdsa {

// Calls take effect in order, and at the latest in finish(), which also ends the life of the machine's memory. What is
// uploaded must stay as it is until then.
class Machine {
 public:
  // About how much memory to work in at a time.
  virtual size_t memory_budget() const = 0;

  virtual uint8_t* allocate(size_t size) = 0;
  virtual const uint8_t* upload(ByteView bytes, pqsign::gpu::Secrecy secrecy) = 0;
  virtual void run(const Step& step) = 0;
  virtual void download(ByteSpan host, const uint8_t* own) = 0;
  virtual void finish() = 0;

  template <class T>
  const T* upload_public(const std::vector<T>& values) {
    const ByteView bytes(reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T));
    return reinterpret_cast<const T*>(upload(bytes, pqsign::gpu::Secrecy::Public));
  }

 protected:
  ~Machine() = default;
};

}  // namespace pqsign::slhdsa

// A queue of copies and kernels on one GPU, as the schemes see it. CUDA supplies one; the tests supply another that
// runs on the CPU. Each also has `template <class Kernel> void launch(const Kernel&)`.
#pragma once

#include "engine/core/bytes.h"

namespace pqsign::gpu {

enum class Secrecy { Public, Secret };

class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  // Called by whichever thread takes the stream up, before it queues anything.
  virtual void make_current() const = 0;

  virtual uint32_t multiprocessors() const = 0;

  // Device memory that lasts until finish() or abandon(), which wipe what is secret.
  template <class T>
  T* allocate(size_t count, Secrecy secrecy = Secrecy::Public) {
    return static_cast<T*>(allocate_bytes(count * sizeof(T), secrecy));
  }

  template <class T>
  const T* upload(std::span<const T> values, Secrecy secrecy = Secrecy::Public) {
    T* device = allocate<T>(values.size(), secrecy);
    copy_in(device, values.data(), values.size_bytes());
    return device;
  }

  virtual void zero(void* device, size_t size) = 0;
  virtual void download(ByteSpan host, const uint8_t* device) = 0;

  // Downloads, and returns a new device copy of what reached the host. A self-check reads that copy, so that it also
  // catches a fault on the way out.
  const uint8_t* round_trip(ByteSpan host, const uint8_t* device) {
    download(host, device);
    return upload(ByteView(host));
  }

  // Waits for everything queued, and returns the last value of the device word `watched`, if there is one.
  virtual uint32_t finish(const uint32_t* watched) = 0;

  // After a failure: does what it still can of finish(), so that nothing touches the caller's memory afterwards.
  virtual void abandon() noexcept = 0;

 protected:
  virtual void* allocate_bytes(size_t size, Secrecy secrecy) = 0;
  virtual void copy_in(void* device, const void* host, size_t size) = 0;
};

}  // namespace pqsign::gpu

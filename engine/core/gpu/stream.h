// A queue of copies and kernels on one GPU, as the schemes see it. CUDA supplies one; the tests supply another that
// runs on the CPU. Each also has `template <class Kernel> void launch(const Kernel&)`.
#pragma once

#include "engine/core/base/bytes.h"

namespace pqsign::gpu {

enum class Secrecy { Public, Secret };

// All streams share the GPU's copy engines, where each small copy can wait a millisecond behind a large one. One that
// overtakes is made by a kernel instead, if it is small and the host's memory is pinned.
enum class Copy { InTurn, Overtaking };

// Signing gains by overtaking only where self-checks keep the engines busy both ways.
inline Copy copies_for_signing(bool self_check) { return self_check ? Copy::Overtaking : Copy::InTurn; }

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
  const T* upload(std::span<const T> values, Secrecy secrecy = Secrecy::Public, Copy copy = Copy::InTurn) {
    T* device = allocate<T>(values.size(), secrecy);
    if (copy == Copy::InTurn || !copy_by_kernel(device, values.data(), values.size_bytes())) {
      copy_in(device, values.data(), values.size_bytes());
    }
    return device;
  }

  virtual void zero(void* device, size_t size) = 0;
  virtual void download(ByteSpan host, const uint8_t* device) = 0;

  void download_overtaking(ByteSpan host, const uint8_t* device) {
    if (!copy_by_kernel(host.data(), device, host.size())) download(host, device);
  }

  // Downloads, and returns a new device copy of what reached the host. A self-check reads that copy, so that it also
  // catches a fault on the way out. It is slower to make the second copy by a kernel, or after a wait on the host.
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

  // False, and nothing is queued, if a kernel cannot make this copy or should not.
  virtual bool copy_by_kernel(void* to, const void* from, size_t size) = 0;
};

}  // namespace pqsign::gpu

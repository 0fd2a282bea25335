// A queue of copies and kernels on one GPU, as the schemes see it. CUDA supplies one; the tests supply another that
// runs on the CPU. Each also has `template <class Kernel> void launch(const Kernel&)`.
#pragma once

#include <optional>

#include "engine/core/base/bytes.h"

namespace pqsign::gpu {

enum class Secrecy { Public, Secret };

// All streams share the GPU's copy engines, where each small copy can wait a millisecond behind a large one. One that
// overtakes is made by a kernel instead, if it is small and the host's memory is pinned.
enum class Copy { InTurn, Overtaking };

// Signing gains by overtaking only with a self-check.
inline Copy copies_for_signing(bool self_check) { return self_check ? Copy::Overtaking : Copy::InTurn; }

// How a self-check comes to cover the copy of the signatures to the host. A round trip verifies a copy of that copy,
// and takes the link's time. With a checksum the GPU verifies its own copy, and the host must read every byte.
enum class CopyCheck { RoundTrip, Checksum };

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

  // `device` is a multiple of 16.
  virtual void zero(void* device, size_t size) = 0;
  virtual void download(ByteSpan host, const uint8_t* device) = 0;

  void download_overtaking(ByteSpan host, const uint8_t* device) {
    if (!copy_by_kernel(host.data(), device, host.size())) download(host, device);
  }

  // For the next batch.
  void check_copy_by(CopyCheck check) {
    copy_check_ = check;
    checksum_ = nullptr;
  }

  // Downloads a batch's signatures, and returns the device memory that its self-check must read. It is slower to make a
  // round trip's second copy by a kernel, or after a wait on the host.
  const uint8_t* download_to_check(ByteSpan host, const uint8_t* device) {
    if (copy_check_ == CopyCheck::Checksum) checksum_ = queue_checksum(device, host.size());
    download(host, device);
    return copy_check_ == CopyCheck::Checksum ? device : upload(ByteView(host));
  }

  // After finish(): the checksum that the host's copy must have, if the self-check did not read that copy.
  std::optional<uint64_t> expected_checksum() const {
    return checksum_ != nullptr ? std::optional(*checksum_) : std::nullopt;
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

  // Returns where on the host the checksum will be after finish().
  virtual const uint64_t* queue_checksum(const uint8_t* device, size_t size) = 0;

 private:
  CopyCheck copy_check_ = CopyCheck::RoundTrip;
  const uint64_t* checksum_ = nullptr;
};

}  // namespace pqsign::gpu

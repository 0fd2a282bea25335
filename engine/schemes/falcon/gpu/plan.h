// The copies and kernels that make up Falcon's signing and verification, in order.
#pragma once

#include "engine/core/base/error.h"
#include "engine/core/gpu/operations.h"
#include "engine/core/gpu/stream.h"
#include "engine/schemes/falcon/gpu/sign.h"
#include "engine/schemes/falcon/gpu/verify.h"
#include "engine/schemes/falcon/keygen/device.h"

namespace pqsign::falcon::gpu {

template <class P, class DeviceStream>
class Plan {
 public:
  explicit Plan(DeviceStream& stream) : stream_(stream) {}

  // Verifies the signatures too, unless `verdicts` is empty.
  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures, ByteSpan verdicts) {
    sign(batch, randomness, signatures, verdicts, [&](const SigningJob<P>& job, auto keys) {
      using Kernel = SignItems<P, decltype(keys)>;
      stream_.launch(Kernel{job, keys, arrays<typename Kernel::Targets>(job.messages.count, Secrecy::Secret)});
    });
  }

  // The same with any kernel, which `launch(job, keys)` starts.
  template <class Launch>
  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures, ByteSpan verdicts, Launch launch) {
    const Copy copy = copies_for_signing(!verdicts.empty());
    const SigningJob<P> job{upload(batch, copy), stream_.upload(randomness, Secrecy::Secret, copy),
                            stream_.template allocate<uint8_t>(signatures.size()),
                            stream_.template allocate<uint32_t>(1)};
    const uint32_t count = job.messages.count;
    const auto key_count = static_cast<uint32_t>(batch.private_keys.size() / P::private_key_size);
    const uint8_t* encoded = stream_.upload(batch.private_keys, Secrecy::Secret, copy);
    stream_.zero(job.given_up, sizeof *job.given_up);
    if (worth_expanding(count, key_count)) {
      auto* keys = stream_.template allocate<ExpandedKey<P>>(key_count, Secrecy::Secret);
      stream_.launch(ExpandKeys<P>{key_count, encoded, keys});
      launch(job, WithTrees<P>{keys});
    } else {
      using Keys = WithoutTrees<P>;
      launch(job, Keys{encoded, arrays<decltype(Keys::bases)>(count, Secrecy::Secret),
                       arrays<decltype(Keys::reals)>(count, Secrecy::Secret)});
    }
    if (verdicts.empty()) {
      stream_.download(signatures, job.signatures);
    } else {
      const uint8_t* made = stream_.download_to_check(signatures, job.signatures);
      stream_.download_overtaking(verdicts, check(batch, job.messages, made, copy));
    }
    if (stream_.finish(job.given_up) != 0) throw DeviceError("signing found no acceptable signature on the GPU");
  }

  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) {
    const Messages messages = upload(batch, Copy::InTurn);
    stream_.download(verdicts, check(batch, messages, stream_.upload(signatures), Copy::InTurn));
    stream_.finish(nullptr);
  }

 private:
  template <class Arrays>
  Arrays arrays(uint32_t threads, Secrecy secrecy = Secrecy::Public) {
    return {
        stream_.template allocate<std::remove_pointer_t<decltype(Arrays::values)>>(Arrays::size_for(threads), secrecy)};
  }

  Messages upload(const Batch& batch, Copy copy) {
    return {static_cast<uint32_t>(batch.items.size()), stream_.upload(batch.items, Secrecy::Public, copy),
            stream_.upload(batch.messages, Secrecy::Public, copy)};
  }

  // Returns the verdicts, in device memory.
  const uint8_t* check(const Batch& batch, const Messages& messages, const uint8_t* signatures, Copy copy) {
    const auto key_count = static_cast<uint32_t>(batch.public_keys.size() / P::public_key_size);
    const auto keys = arrays<PublicKeys<P>>(key_count);
    auto* results = stream_.template allocate<uint8_t>(messages.count);
    stream_.zero(results, messages.count);  // a thread that finds a fault leaves early
    stream_.launch(TransformKeys<P>{key_count, stream_.upload(batch.public_keys, Secrecy::Public, copy), keys});
    stream_.launch(VerifyItems<P>{messages, signatures, keys,
                                  arrays<typename VerifyItems<P>::Polynomials>(messages.count), results});
    return results;
  }

  DeviceStream& stream_;
};

template <class DeviceStream>
SignatureOperations<DeviceStream> operations(int set) {
  return with_parameters(set, []<class P>(P) -> SignatureOperations<DeviceStream> {
    using Own = Plan<P, DeviceStream>;
    return {[](DeviceStream& stream, const KeyBatch& batch) {
              keygen::device::generate<P>(stream, batch.seeds, batch.public_keys, batch.private_keys);
            },
            [](DeviceStream& stream, const Batch& batch, auto... arrays) { Own(stream).sign(batch, arrays...); },
            [](DeviceStream& stream, const Batch& batch, auto... arrays) { Own(stream).verify(batch, arrays...); }};
  });
}

}  // namespace pqsign::falcon::gpu

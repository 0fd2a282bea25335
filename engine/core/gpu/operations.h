// A scheme's batch operations on a stream. Its gpu/plan.h defines `operations<DeviceStream>(set)`, and one source file
// for each kind of stream makes a table of Kernels from that.
#pragma once

#include "engine/core/gpu/stream.h"
#include "engine/core/scheme/batch.h"

namespace pqsign::gpu {

// The calls of Backend. `sign` verifies the signatures too, unless `verdicts` is empty.
template <class DeviceStream>
struct SignatureOperations {
  void (*generate)(DeviceStream&, const KeyBatch&);
  void (*sign)(DeviceStream&, const Batch&, ByteView randomness, ByteSpan signatures, ByteSpan verdicts);
  void (*verify)(DeviceStream&, const Batch&, ByteView signatures, ByteSpan verdicts);
};

template <class DeviceStream>
struct KemOperations {
  void (*generate)(DeviceStream&, const KeyBatch&);
  void (*encapsulate)(DeviceStream&, const KemBatch&, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets);
  void (*decapsulate)(DeviceStream&, const KemBatch&, ByteView ciphertexts, ByteSpan secrets);
};

// The same for all of a scheme's sets, without the stream's type. Those that the scheme lacks are null.
struct Kernels {
  void (*generate)(Stream&, const KeyBatch&) = nullptr;
  void (*sign)(Stream&, const Batch&, ByteView randomness, ByteSpan signatures, ByteSpan verdicts) = nullptr;
  void (*verify)(Stream&, const Batch&, ByteView signatures, ByteSpan verdicts) = nullptr;
  void (*encapsulate)(Stream&, const KemBatch&, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets) = nullptr;
  void (*decapsulate)(Stream&, const KemBatch&, ByteView ciphertexts, ByteSpan secrets) = nullptr;
};

// Calls one member of `OperationsOf(set)`. A stream of another kind is a std::bad_cast.
template <class DeviceStream, auto OperationsOf, auto Member, class AnyBatch, class... Arrays>
void call_operation(Stream& stream, const AnyBatch& batch, Arrays... arrays) {
  (OperationsOf(batch.algorithm.set).*Member)(dynamic_cast<DeviceStream&>(stream), batch, arrays...);
}

template <class DeviceStream, SignatureOperations<DeviceStream> (*OperationsOf)(int)>
constexpr Kernels signature_kernels() {
  using Operations = SignatureOperations<DeviceStream>;
  return {.generate = call_operation<DeviceStream, OperationsOf, &Operations::generate>,
          .sign = call_operation<DeviceStream, OperationsOf, &Operations::sign>,
          .verify = call_operation<DeviceStream, OperationsOf, &Operations::verify>};
}

template <class DeviceStream, KemOperations<DeviceStream> (*OperationsOf)(int)>
constexpr Kernels kem_kernels() {
  using Operations = KemOperations<DeviceStream>;
  return {.generate = call_operation<DeviceStream, OperationsOf, &Operations::generate>,
          .encapsulate = call_operation<DeviceStream, OperationsOf, &Operations::encapsulate>,
          .decapsulate = call_operation<DeviceStream, OperationsOf, &Operations::decapsulate>};
}

}  // namespace pqsign::gpu

// Each scheme's batch operations on a stream. Here they are only declared, so that the schemes compile apart: the
// scheme's gpu/plan.h defines them, and one source file for each kind of stream instantiates them.
#pragma once

#include "engine/core/batch.h"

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

}  // namespace pqsign::gpu

namespace pqsign::mldsa::gpu {
template <class DeviceStream>
pqsign::gpu::SignatureOperations<DeviceStream> operations(int set);
}

namespace pqsign::falcon::gpu {
template <class DeviceStream>
pqsign::gpu::SignatureOperations<DeviceStream> operations(int set);
}

namespace pqsign::mlkem::gpu {
template <class DeviceStream>
pqsign::gpu::KemOperations<DeviceStream> operations(int set);
}

// A back end that gives each batch to an idle stream, so that one batch's copies overlap another's kernels.
#pragma once

#include <memory>
#include <vector>

#include "engine/core/gpu/operations.h"
#include "engine/core/scheme/backend.h"

namespace pqsign::gpu {

using Streams = std::vector<std::unique_ptr<Stream>>;

template <class DeviceStream, class... Arguments>
Streams open_streams(unsigned count, const Arguments&... arguments) {
  Streams streams;
  while (streams.size() < count) streams.push_back(std::make_unique<DeviceStream>(arguments...));
  return streams;
}

// An algorithm's kernels for these streams. Where it gives null, the CPU does the work.
using KernelsOf = const Kernels* (*)(const Algorithm&);

// Without a `copy_check`, each batch gets the one that suits it.
std::unique_ptr<Backend> open_backend(DeviceInfo info, Streams streams, std::pmr::memory_resource& memory,
                                      KernelsOf kernels_of, std::optional<CopyCheck> copy_check = std::nullopt);

}  // namespace pqsign::gpu

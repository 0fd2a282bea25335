// The changes to a request that can cure an error. The library does not know what its caller's options are called, so
// it gives one of these, and cli/hints.cpp words it for the command line.
#pragma once

namespace pqsign {

enum class Remedy {
  // Devices
  CheckGpu,
  ChooseAnotherDevice,
  NameDevices,
  UseCpu,
  UseLessGpuMemory,

  // Keys
  CheckPassphrase,
  ListAlgorithms,

  // Lists and records
  ReadManifestAsNul,
  ReadManifestAsPaths,
  SignWholeLines,
  GiveBundle,
};

}  // namespace pqsign

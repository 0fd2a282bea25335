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
  SignAgainOnCpu,
  TimeAllOperations,
  UseLessGpuMemory,

  // Keys
  CheckPassphrase,
  ListAlgorithms,
  GivePassphrase,
  GivePrivateKey,
  GivePublicKey,
  MakeKemKey,
  ChooseAnotherKeyName,
  ChooseOneKey,
  UseBundleOrAnotherKey,
  GivePin,
  SignInTurn,
  UseBundleForLongMessages,
  WaitLongerForKey,

  // Lists and records
  ReadManifestAsNul,
  ReadManifestAsPaths,
  SignWholeLines,
  GiveBundle,

  // What is signed
  CheckContentAndMode,
  InspectSigners,
  AgreeOnContext,
  UseStrongerPrehash,
  AcceptExternalMu,
  SignRecordsAsLines,
  GiveSignatureList,

  // Seals
  GiveSeal,
  GiveProof,
  TrustEarlierSigners,
  SealOrAllowExtra,
  VerifySeal,

  // Formats
  ChooseFormat,
  UseRawFormat,
  UseCmsFormat,
  UseSshFormat,
  UseJwsFormat,
  UseSigFormats,
  UseRecords,
  GiveCertificate,
  MakeSshKey,
  MakeJwsKey,
  AgreeOnNamespace,
  GivePredicate,
  GivePredicateType,

  // Files and trees
  CheckPath,
  TakeTree,
  LeaveOutRoot,
  GiveWiderRoot,
  UseListedName,
  FollowLinks,
  FollowOrExcludeLink,
  FollowOrExcludeDirectory,
  ExcludeDanglingLink,
  Exclude,
  RenameOrExclude,
  LeaveOutSignatures,

  // Outputs
  Force,
  ForceOrWriteElsewhere,
  AddOrForce,
  WriteSignaturesElsewhere,
  ExcludeShardOutputs,
  NameOutputOrUseText,
  ResumeNeedsFile,
};

}  // namespace pqsign

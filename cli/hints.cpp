#include "cli/hints.h"

namespace pqsign {
namespace {

const char* advice_for(Remedy remedy) {
  switch (remedy) {
    case Remedy::CheckGpu: return "use --device cpu, and check the GPU with nvidia-smi";
    case Remedy::UseLessGpuMemory: return "lower --batch-size or --streams, or use --device cpu";
    case Remedy::ChooseAnotherDevice: return "the device or this build is faulty; use another with --device";
    case Remedy::NameDevices: return "give auto alone, or a comma list; 'pqsign devices' lists what this machine has";
    case Remedy::UseCpu: return "use --device cpu; 'pqsign devices' lists what this machine has";
    case Remedy::SignAgainOnCpu: return "sign it again, with --device cpu";
    case Remedy::TimeAllOperations: return "leave out --op or --alg";

    case Remedy::CheckPassphrase: return "check what --passphrase points to";
    case Remedy::ListAlgorithms: return "'pqsign keygen --help' lists the algorithms that pqsign has";
    case Remedy::GivePassphrase: return "give --passphrase env:NAME, file:PATH or fd:N";
    case Remedy::GivePrivateKey: return "give --key the private key, NAME.key, that 'pqsign keygen' wrote";
    case Remedy::GivePublicKey: return "give NAME.pub; 'pqsign pubkey -k NAME.key' prints it";
    case Remedy::MakeKemKey: return "'pqsign keygen --alg ml-kem-768' makes one";
    case Remedy::GivePin: return "give --pin env:NAME, file:PATH or fd:N";
    case Remedy::SignInTurn: return "sign with one of them, and then with the next, with its own --pin and --add";
    case Remedy::UseBundleForLongMessages: return "--bundle has the key sign only the files' names and digests";
    case Remedy::WaitLongerForKey: return "check the device or the service, or raise --key-timeout";
    case Remedy::ChooseAnotherKeyName: return "choose another name with -o";
    case Remedy::ChooseOneKey: return "give one --key: several keys need --bundle, or a key_id for each item";
    case Remedy::UseBundleOrAnotherKey:
      return "it is accepted with --bundle only, or --seal; 'pqsign keygen' makes a post-quantum key";

    case Remedy::ReadManifestAsNul: return "save it as UTF-8, or give --manifest-format nul";
    case Remedy::ReadManifestAsPaths: return "if the list is of paths, give --manifest-format paths";
    case Remedy::SignWholeLines:
      return R"(each line is one JSON object, such as {"message":"text"}; --lines signs any lines)";
    case Remedy::GiveBundle: return "a bundle is what 'pqsign sign --bundle' writes";

    case Remedy::CheckContentAndMode:
      return "the content or the signature has changed, or the key, --context or --prehash is not the signer's";
    case Remedy::InspectSigners: return "'pqsign inspect' shows which keys a bundle or a seal claims to be signed by";
    case Remedy::AgreeOnContext:
      return "give the same --context, or let each record choose with --context-from-records";
    case Remedy::UseStrongerPrehash: return "use --prehash sha512";
    case Remedy::AcceptExternalMu: return "it is accepted with --external-mu only";
    case Remedy::SignRecordsAsLines: return "--lines signs whole records as they are, of any shape";
    case Remedy::GiveSignatureList: return "--signatures takes the file that 'pqsign sign --signatures' wrote";

    case Remedy::GiveSeal: return "--seal takes the file that 'pqsign sign --seal' wrote, and --lines the log";
    case Remedy::GiveProof: return "a proof is what 'pqsign prove' writes";
    case Remedy::TrustEarlierSigners: return "if an earlier key of yours made it, give that key with -p";
    case Remedy::SealOrAllowExtra: return "seal the log again, or leave those lines unchecked with --allow-extra";
    case Remedy::VerifySeal: return "'pqsign verify --seal' names the lines";

    case Remedy::ChooseFormat: return "--format cms and ssh give a file a signature file; --format jws is for --lines";
    case Remedy::UseRawFormat: return "give --format raw, which is the default";
    case Remedy::UseCmsFormat: return "--format cms reads a CMS signature, such as FILE.p7s";
    case Remedy::UseSshFormat: return "--format ssh reads an OpenSSH signature";
    case Remedy::UseJwsFormat: return "tokens are for --format jws --lines FILE";
    case Remedy::UseSigFormats: return "there is a .sig file, which --format raw or --format ssh reads";
    case Remedy::UseRecords: return "--format raw reads signed records with --jsonl, and a list with --signatures";
    case Remedy::GiveCertificate:
      return "give --cert the key's certificate, then any chain; openssl req -x509 makes one";
    case Remedy::MakeSshKey: return "'pqsign keygen --alg ml-dsa-44-ed25519' makes a key that OpenSSH knows";
    case Remedy::MakeJwsKey: return "use a key of ml-dsa-44, ml-dsa-65 or ml-dsa-87";
    case Remedy::AgreeOnNamespace: return "if that is the use that you mean to check, name it with --namespace";
    case Remedy::GivePredicate: return "give --predicate-type URI and --predicate FILE";
    case Remedy::GivePredicateType: return "--predicate-type accepts one type, in place of that of a release bundle";

    case Remedy::CheckPath:
      return "check the path; a listed one starts at -C (--root), or else at the working directory";
    case Remedy::TakeTree: return "--tree takes every file below a directory";
    case Remedy::LeaveOutRoot: return "leave out -C, and give the whole path of the one that you mean";
    case Remedy::UseListedName:
      return "give the file under its listed name, with -C for the directory where that starts";
    case Remedy::GiveWiderRoot: return "give a --root that holds every file";
    case Remedy::FollowLinks: return "--follow-links follows such links, in signing and in verifying";
    case Remedy::FollowOrExcludeLink: return "follow the link with --follow-links, or leave it out with --exclude";
    case Remedy::FollowOrExcludeDirectory:
      return "enter the directory with --follow-links, or leave it out with --exclude";
    case Remedy::ExcludeDanglingLink: return "mend the link, or leave it out with --exclude";
    case Remedy::Exclude: return "leave it out with --exclude";
    case Remedy::RenameOrExclude: return "rename it, or leave it out with --exclude";
    case Remedy::LeaveOutSignatures:
      return "leave the .sig files out of the list, as --tree does, or use --signature-dir";

    case Remedy::Force: return "give the output another name, or replace the file with --force";
    case Remedy::ForceOrWriteElsewhere: return "--force replaces it, and --signature-dir writes elsewhere";
    case Remedy::AddOrForce: return "--add signs beside it, and --force replaces the bundle";
    case Remedy::WriteSignaturesElsewhere:
      return "write the signatures elsewhere, with --signature-dir or --signatures";
    case Remedy::ExcludeShardOutputs:
      return "write it outside the tree, or give every shard an --exclude that covers all their outputs";
    case Remedy::NameOutputOrUseText: return "give -o FILE, or --base64";
    case Remedy::ResumeNeedsFile: return "--resume needs a file for -o";
  }
  return "";
}

}  // namespace

std::string in_words(const Hint& hint) {
  if (const auto* remedy = std::get_if<Remedy>(&hint)) return advice_for(*remedy);
  const auto* words = std::get_if<std::string>(&hint);
  return words != nullptr ? *words : "";
}

}  // namespace pqsign

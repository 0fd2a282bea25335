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

    case Remedy::CheckPassphrase: return "check what --passphrase points to";
    case Remedy::ListAlgorithms: return "'pqsign keygen --help' lists the algorithms that pqsign has";

    case Remedy::ReadManifestAsNul: return "save it as UTF-8, or give --manifest-format nul";
    case Remedy::ReadManifestAsPaths: return "if the list is of paths, give --manifest-format paths";
    case Remedy::SignWholeLines:
      return R"(each line is one JSON object, such as {"message":"text"}; --lines signs any lines)";
    case Remedy::GiveBundle: return "a bundle is what 'pqsign sign --bundle' writes";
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

#include "engine/jobs/run/mode.h"

#include <fmt/core.h>

namespace pqsign {
namespace {

void check_context_size(ByteView context) {
  if (context.size() <= max_context_size) return;
  throw InputError(fmt::format("the context has {} bytes, and the limit is {}", context.size(), max_context_size));
}

void check_mode(const Mode& mode, const Algorithm& algorithm, ClassicalKeys classical) {
  if (!algorithm.post_quantum && classical == ClassicalKeys::Refused) {
    throw RequestError(
        fmt::format("an {} key is not post-quantum, so it may sign nothing but a bundle or a seal", algorithm.family),
        "it is accepted with {--bundle} only, or {--seal}; 'pqsign keygen' makes a post-quantum key");
  }
  if (mode.context || mode.context_from_records) require_mode(algorithm, algorithm.modes.context, "a context");
  if (mode.external_mu) require_mode(algorithm, algorithm.modes.external_mu, "an external mu");
  if (mode.prehash == nullptr) return;
  require_mode(algorithm, algorithm.modes.prehash, "a pre-hash");
  if (mode.prehash->strength() >= algorithm.strength) return;
  throw RequestError(fmt::format("the pre-hash {} is weaker than an {} key", mode.prehash->name, algorithm.name),
                     "use {--prehash} sha512");
}

}  // namespace

void check_mode(const Mode& mode, Algorithms algorithms, ClassicalKeys classical) {
  if (mode.format.kind != Format::Kind::Raw) {
    throw RequestError("these signatures cannot be had in that format",
                       "{--format} cms and ssh give a file a signature file; {--format} jws is for {--lines}");
  }
  check_context_size(framing_of(mode).context);
  for (const Algorithm* algorithm : algorithms) check_mode(mode, *algorithm, classical);
}

void check_standard_mode(const Mode& mode, Algorithms algorithms) {
  if (mode.context || mode.context_from_records || mode.prehash != nullptr || mode.external_mu) {
    throw RequestError("a context, a pre-hash or an external mu can be had only with raw signatures");
  }
  check_mode({}, algorithms);
}

void refuse_own_context(std::optional<ByteView> own_context) {
  if (own_context && !own_context->empty()) throw InputError("it has a context, which only a raw signature can have");
}

void refuse_list_in_format(const Format& format) {
  if (format.kind != Format::Kind::Raw)
    throw RequestError("a list holds only raw signatures",
                       "{--format} cms and ssh give a file a signature file; {--format} jws is for {--lines}");
}

void check_signers(const Mode& mode, const SigningKeys& keys) {
  if (mode.prehash != nullptr) keys.require_mu("a pre-hash");
  if (mode.external_mu) keys.require_mu("an external mu");
}

Framing framing_of(const Mode& mode, std::optional<ByteView> own_context) {
  const ByteView agreed = mode.context ? as_bytes(*mode.context) : ByteView();
  if (!own_context) return {agreed, mode.prehash};
  check_context_size(*own_context);
  if (!mode.context_from_records && !std::ranges::equal(*own_context, agreed)) {
    throw InputError("the record's context differs from the job's",
                     "give the same {--context}, or let each record choose with {--context-from-records}");
  }
  return {*own_context, mode.prehash};
}

}  // namespace pqsign

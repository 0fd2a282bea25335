#include "formats/envelopes/mode.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "engine/core/base/error.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

void check_context_size(ByteView context) {
  if (context.size() <= max_context_size) return;
  throw InputError(fmt::format("the context has {} bytes, and the limit is {}", context.size(), max_context_size));
}

Error of_another_family(const Algorithm& algorithm, std::string_view wanted) {
  if (wanted.empty()) {
    return RequestError(fmt::format("an {} key does not serve this format", algorithm.name),
                        fmt::format("give {{--format}} {}, or a key from plain 'pqsign keygen'", algorithm.bound_to));
  }
  return RequestError(fmt::format("this format takes {} keys alone, and the key is {}", wanted, algorithm.name),
                      fmt::format("'pqsign keygen --format {}' makes one", wanted));
}

void check_mode(const Mode& mode, const Algorithm& algorithm, KeysTaken taken) {
  if (const auto refusal = refusal_of_key(algorithm, taken)) throw Error(*refusal);
  if (mode.context || mode.context_from_records) require_mode(algorithm, algorithm.modes.context, "a context");
  if (mode.external_mu) require_mode(algorithm, algorithm.modes.external_mu, "an external mu");
  if (mode.prehash == nullptr) return;
  require_mode(algorithm, algorithm.modes.prehash, "a pre-hash");
  if (mode.prehash->strength() >= algorithm.strength) return;
  throw RequestError(fmt::format("the pre-hash {} is weaker than an {} key", mode.prehash->name, algorithm.name),
                     "use {--prehash} sha512");
}

}  // namespace

std::span<const std::string> Mode::values_of(std::string_view option) const {
  const auto found = format_options.find(option);
  return found == format_options.end() ? std::span<const std::string>() : found->second;
}

std::optional<Error> refusal_of_key(const Algorithm& algorithm, KeysTaken taken) {
  if (taken.bound_to && algorithm.bound_to != taken.bound_to) return of_another_family(algorithm, *taken.bound_to);
  if (algorithm.post_quantum || taken.classical != ClassicalKeys::Refused) return std::nullopt;
  return RequestError(
      fmt::format("an {} key is not post-quantum, so it may sign nothing but a bundle or a seal", algorithm.family),
      "it is accepted with {--bundle} only, or {--seal}; 'pqsign keygen' makes a post-quantum key");
}

void check_mode(const Mode& mode, Algorithms algorithms, KeysTaken taken) {
  check_context_size(framing_of(mode).context);
  for (const Algorithm* algorithm : algorithms) check_mode(mode, *algorithm, taken);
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

std::pair<std::string, std::string> split_pair(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == npos || !is_utf8(text)) {
    throw RequestError(fmt::format("it takes KEY=VALUE in UTF-8, not '{}'", text));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

std::map<std::string, std::string> distinct_pairs(std::span<const std::string> texts) {
  std::map<std::string, std::string> pairs;
  for (const std::string& text : texts) {
    const auto [name, value] = split_pair(text);
    if (!pairs.emplace(name, value).second) throw RequestError(fmt::format("a value is given for '{}' twice", name));
  }
  return pairs;
}

}  // namespace pqsign

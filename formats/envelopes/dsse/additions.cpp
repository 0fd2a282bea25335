// What may be added to an envelope without a key: other copies' signatures, and time stamps.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/envelopes/dsse/dsse.h"

namespace pqsign {
namespace dsse {
namespace {

template <class Signatures>
auto find_same(Signatures& signatures, const DsseEnvelope::Signature& wanted) {
  return std::ranges::find_if(signatures, [&](const DsseEnvelope::Signature& each) {
    return each.bytes == wanted.bytes && each.key_id == wanted.key_id;
  });
}

// g++ 12 warns wrongly of comparing two vectors of bytes.
std::string_view in_order(const Bytes& stamp) { return as_text(stamp); }
std::pair<std::string_view, std::string_view> in_order(const DsseEnvelope::Fields::value_type& field) { return field; }

template <class Value>
bool includes_all(const std::vector<Value>& all, const std::vector<Value>& some) {
  std::set<decltype(in_order(all.front()))> sorted;
  for (const Value& each : all) sorted.insert(in_order(each));
  return std::ranges::all_of(some, [&](const Value& each) { return sorted.contains(in_order(each)); });
}

void absorb_fields(DsseEnvelope::Fields& own, const DsseEnvelope::Fields& others) {
  std::map<std::string, std::string> values(own.begin(), own.end());
  for (const auto& [name, value] : others) {
    const auto [held, is_new] = values.emplace(name, value);
    if (held->second != value) throw InputError(fmt::format("its '{}' differs from another copy's", excerpt(name)));
    if (is_new) own.emplace_back(name, value);
  }
}

void check_stamps(const DsseEnvelope::Signature& signature) {
  if (signature.stamps.size() > most_stamps) {
    throw InputError(fmt::format("a signature would have more than the limit of {} time stamps", most_stamps));
  }
  const auto is_in_the_way = [](const auto& field) { return field.first == stamps_field; };
  if (signature.stamps.empty() || std::ranges::none_of(signature.other_fields, is_in_the_way)) return;
  throw InputError(fmt::format("a signature's '{}' is not a list of tokens in base64", stamps_field));
}

}  // namespace
}  // namespace dsse

void DsseEnvelope::absorb(const DsseEnvelope& copy) {
  if (copy.payload_type != payload_type || copy.payload != payload) {
    throw InputError("its payload is not that of the first bundle",
                     "one signer makes the bundle, and each of the others signs a copy of it with {--add}");
  }

  dsse::absorb_fields(other_fields, copy.other_fields);
  for (const Signature& theirs : copy.signatures) {
    if (dsse::find_same(signatures, theirs) == signatures.end()) add_signature(theirs.key_id, theirs.bytes);
    Signature& ours = *dsse::find_same(signatures, theirs);
    dsse::absorb_fields(ours.other_fields, theirs.other_fields);
    dsse::check_stamps(ours);
    for (const Bytes& stamp : theirs.stamps) {
      if (std::ranges::count(ours.stamps, stamp) == 0) ours.stamps.push_back(stamp);
      dsse::check_stamps(ours);
    }
  }
}

bool DsseEnvelope::holds_all_of(const DsseEnvelope& other) const {
  const auto is_held = [this](const Signature& theirs) {
    const auto ours = dsse::find_same(signatures, theirs);
    return ours != signatures.end() && dsse::includes_all(ours->stamps, theirs.stamps) &&
           dsse::includes_all(ours->other_fields, theirs.other_fields);
  };
  return !other.is_wrapped && other.payload_type == payload_type && other.payload == payload &&
         dsse::includes_all(other_fields, other.other_fields) && std::ranges::all_of(other.signatures, is_held);
}

void DsseEnvelope::add_stamps(const StampSource& source) {
  if (signatures.empty()) throw InputError("it has no signature to stamp");
  for (Signature& signature : signatures) {
    if (std::optional<Bytes> stamp = source(signature.bytes, signature.stamps)) {
      signature.stamps.push_back(std::move(*stamp));
      dsse::check_stamps(signature);
    }
  }
}

}  // namespace pqsign

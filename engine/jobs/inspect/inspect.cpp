#include "engine/jobs/inspect/inspect.h"

#include <fmt/format.h>

#include "engine/device/key_derivation.h"
#include "engine/jobs/inspect/specimen_file.h"
#include "engine/keys/passphrase.h"
#include "engine/keys/signature_check.h"
#include "formats/certificates/description.h"
#include "formats/certificates/signed_object.h"
#include "formats/envelopes/recognition.h"
#include "formats/keys/oid.h"
#include "formats/keys/pem_blocks.h"
#include "formats/text/text.h"
#include "formats/text/time.h"
#include "formats/trust/trust_file.h"

namespace pqsign {
namespace {

void refuse_issued_records(std::string_view start) {
  const std::string_view line = start.substr(0, start.find('\n'));
  if (line.find(R"("certificate_base64":")") == npos || line.find(R"("signature":)") != npos) return;
  throw InputError("it holds records with certificates",
                   "each has its 'serial', and 'pqsign cert verify --jsonl' checks them");
}

void refuse_trust_file(std::string_view start) {
  if (looks_like_trust_file(start)) throw InputError("it is a trust file", "'pqsign trust show' describes one");
}

// A revocation may be armoured as a signature is, and stand before its key.
void refuse_foreign_signature(ByteView start) {
  const auto foreign = foreign_signature(start);
  if (foreign && as_text(start).find("KEY BLOCK-----") == npos) throw InputError(fmt::format("it is {}", *foreign));
}

// What each transferable key of a file binds, by its id. Its copies are merged, as `verify` merges them.
using MergedKeys = std::map<std::string, BoundKeys>;

MergedKeys merge_copies(const Environment& environment, const KeyMembers& members) {
  std::map<std::string, std::vector<ByteView>> copies;
  for (const KeyMember& member : members) {
    if (member.is_transferable() && !member.unusable)
      copies[transferable_ids(member.der).front()].emplace_back(member.der);
  }
  MergedKeys merged;
  const Verifies verifies = signature_check(environment);
  for (const auto& [id, each] : copies)
    merged[id] = bound_keys(environment.algorithms, merge_transferable(each), verifies);
  return merged;
}

// A fleet's certificates, or its requests, may be more than fits in memory.
bool may_be_a_fleets(std::string_view start) {
  return trimmed(start).starts_with(std::string(pem_begin).append(pki::certificate_kind.label));
}

// The last block is held back, so that whatever follows it is seen beside a block, as it is in the whole file.
void for_each_run_of_blocks(SpecimenFile& file, const std::function<void(ByteView)>& take) {
  constexpr size_t enough = size_t{4} << 20;
  SecretBytes text;
  file.for_each_piece([&](std::string_view piece) {
    append(text, as_bytes(piece));
    if (text.size() < enough) return;
    const size_t cut = pki::after_last_block(as_text(text).substr(0, as_text(text).rfind(pem_end)));
    if (cut == npos) throw InputError("it has more than the limit of 4 MiB without the end of a PEM block");
    take(ByteView(text).first(cut));
    text.erase(text.begin(), text.begin() + static_cast<ptrdiff_t>(cut));
  });
  take(text);
}

class Inspector {
 public:
  Inspector(Session& session, const Inspect& request, const std::function<void(std::string_view)>& take)
      : session_(session),
        catalogue_(session.environment()),
        request_(request),
        take_(take),
        known_(load_public_keys(session.environment(), request.public_keys, KeyUse::Any)) {
    if (request.passphrase) passphrase_.emplace(request.passphrase, session.environment().listener);
  }

  void inspect(const std::string& source) {
    SpecimenFile file(source, catalogue_.algorithms, known_);
    const Envelope* envelope = recognise(catalogue_, file.start());
    const std::string* name = envelope == nullptr || source != request_.source ? &source : nullptr;
    TextBuffer objects;
    const auto describe = [&](ByteView text) {
      if (!pki::describe_requests_or_lists(catalogue_.algorithms, as_text(text), objects))
        describe_keys(text, source, objects);
      give_each(objects, name);
    };
    concerning(input_name(source), [&] {
      refuse_issued_records(as_text(file.start()));
      if (envelope == nullptr || !envelope->is_bare) refuse_trust_file(as_text(file.start()));
      if (envelope != nullptr) return envelope->describe(catalogue_, file, objects);
      refuse_foreign_signature(file.start());
      may_be_a_fleets(as_text(file.start())) ? for_each_run_of_blocks(file, describe) : describe(file.take_all());
    });
    give_each(objects, name);
  }

 private:
  void give_each(TextBuffer& objects, const std::string* file) const {
    for (std::string_view left = objects.view(); !left.empty();) {
      const std::string_view object = left.substr(0, left.find('\n'));
      left.remove_prefix(object.size() + 1);
      give(object, file);
    }
    objects.truncate(0);
  }

  void give(std::string_view object, const std::string* file) const {
    if (file == nullptr) return take_(object);
    TextBuffer named;
    JsonWriter(named).continue_object(object).name("file").text(*file).end_object();
    take_(named.view());
  }

  void describe_keys(ByteView file, const std::string& source, TextBuffer& out) {
    const KeyMembers members = read_key_members(catalogue_.algorithms, file);
    const auto is_usable = [&](const KeyMember& member) { return !objection_to(member); };
    if (std::ranges::none_of(members, is_usable)) throw Error(objection_to(members.front()).value().reason);

    const MergedKeys merged = merge_copies(session_.environment(), members);
    for (const KeyMember& member : members) {
      JsonWriter json(out);
      describe_key(json.begin_object(), member, merged, source);
      json.end_object().end_line();
    }
  }

  static void describe_public(JsonWriter& json, std::string_view type, PublicKeyView key) {
    check_public_key(*key.algorithm, key.key);
    json.name("type").word(type).name("alg").word(key.algorithm->name).name("key_id").word(key_id(key));
  }

  std::optional<Unusable> objection_to(const KeyMember& member) const {
    const bool is_bare_key = member.kind == KeyKind::Public || member.kind == KeyKind::Private;
    if (member.unusable || member.is_transferable() || !is_bare_key) return member.unusable;
    return unusable_algorithm(catalogue_.algorithms, member.der);
  }

  // One for a classical key is described too: `cert issue` makes such, and it takes the serial to revoke one.
  void describe_certificate(JsonWriter& json, const Certificate& certificate) const {
    const ByteView key = certificate.fields.public_key_info;
    if (const std::optional<Unusable> unusable = unusable_algorithm(catalogue_.algorithms, key)) {
      json.name("type").word("certificate").name("unusable_key").text(unusable->reason.what());
    } else {
      describe_public(json, "certificate", decode_public_key(catalogue_.algorithms, key));
    }
    pki::describe_certificate(certificate, json);
  }

  void describe_transferable(JsonWriter& json, const KeyMember& member, const MergedKeys& merged) const {
    const BoundKeys bound = bound_keys(catalogue_.algorithms, member.der, signature_check(session_.environment()));
    const std::vector<std::string>& revoked = merged.at(bound.id).revoked;
    const auto is_revoked = [&](const std::string& id) { return std::ranges::count(revoked, id) > 0; };
    if (bound.algorithm == nullptr) return void(json.name("type").word("revocation").name("key_id").word(bound.id));

    json.name("type").word(member.is_private() ? "private key" : "certificate");
    json.name("alg").word(bound.algorithm->name).name("key_id").word(bound.id);
    if (member.is_private()) json.name("encrypted").boolean(is_protected(member.der));
    json.name("revoked").boolean(is_revoked(bound.id)).name("user_ids").begin_array();
    for (const std::string& user_id : bound.user_ids) json.begin_object().name("user_id").text(user_id).end_object();
    json.end_array().name("signing_keys").begin_array();
    for (const ListedKey& key : bound.keys) {
      json.begin_object().name("alg").word(key.algorithm->name).name("key_id").word(key.names.binding->id);
      json.name("not_before").word(format_time(key.validity.not_before));
      if (key.validity.not_after != Validity().not_after)
        json.name("not_after").word(format_time(key.validity.not_after));
      json.name("state").word(is_revoked(key.names.binding->id) ? "revoked" : "bound").end_object();
    }
    json.end_array();
  }

  void describe_key(JsonWriter& json, const KeyMember& member, const MergedKeys& merged, const std::string& source) {
    if (const std::optional<Unusable> unusable = objection_to(member)) {
      json.name("type").word("unusable key").name("reason").text(unusable->reason.what());
    } else if (member.kind == KeyKind::Id) {
      json.name("type").word("key id").name("key_id").word(to_hex(member.der));
    } else if (member.is_transferable()) {
      describe_transferable(json, member, merged);
    } else if (member.kind == KeyKind::Public) {
      describe_public(json, "public key", decode_public_key(catalogue_.algorithms, member.der));
    } else if (member.kind == KeyKind::Certificate) {
      describe_certificate(json, read_certificate(member.der));
    } else {
      describe_private(json, member, source);
    }
  }

  void describe_private(JsonWriter& json, const KeyMember& member, const std::string& source) {
    const bool encrypted = member.kind == KeyKind::Encrypted;
    if (encrypted && !passphrase_) {
      json.name("type").word("private key");
    } else {
      const PrivateKeyParts parts = decode_private_key(
          catalogue_.algorithms, encrypted ? passphrase_->decrypt(catalogue_.algorithms, member, source) : member.der);
      const Key key = complete_key(session_.devices(), *parts.algorithm, parts.seed, parts.expanded, parts.public_key);
      describe_public(json, "private key", {key.algorithm, key.public_key});
      json.name("form").word(parts.expanded.empty() ? "seed" : parts.seed.empty() ? "expanded" : "both");
    }
    json.name("encrypted").boolean(encrypted);
  }

  Session& session_;
  const Catalogue& catalogue_;
  const Inspect& request_;
  const std::function<void(std::string_view)>& take_;
  const Keyring known_;
  std::optional<Passphrase> passphrase_;
};

}  // namespace

void run(Session& session, const Inspect& request, const std::function<void(std::string_view object)>& take) {
  Inspector inspector(session, request, take);
  for (const std::string& source : expand_sources({request.source}, {public_key_extension, private_key_extension})) {
    inspector.inspect(source);
  }
}

}  // namespace pqsign

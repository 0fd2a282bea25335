#include "engine/jobs/inspect/inspect.h"

#include <fmt/format.h>

#include "engine/device/key_derivation.h"
#include "engine/jobs/inspect/specimen_file.h"
#include "engine/keys/passphrase.h"
#include "formats/envelopes/recognition.h"
#include "formats/keys/pem.h"

namespace pqsign {
namespace {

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
    TextBuffer objects;
    concerning(input_name(source), [&] {
      if (envelope != nullptr) return envelope->describe(catalogue_, file, objects);
      if (const auto foreign = foreign_signature(file.start())) throw InputError(fmt::format("it is {}", *foreign));
      describe_keys(file.take_all(), source, objects);
    });

    const bool names_file = envelope == nullptr || source != request_.source;
    for (std::string_view left = objects.view(); !left.empty();) {
      const std::string_view object = left.substr(0, left.find('\n'));
      left.remove_prefix(object.size() + 1);
      give(object, names_file ? &source : nullptr);
    }
  }

 private:
  void give(std::string_view object, const std::string* file) const {
    if (file == nullptr) return take_(object);
    TextBuffer named;
    JsonWriter(named).continue_object(object).name("file").text(*file).end_object();
    take_(named.view());
  }

  void describe_keys(SecretBytes file, const std::string& source, TextBuffer& out) {
    for (const KeyObject& object : read_key_objects(catalogue_.algorithms, std::move(file))) {
      JsonWriter json(out);
      describe_key(json.begin_object(), object, source);
      json.end_object().end_line();
    }
  }

  static void describe_public(JsonWriter& json, std::string_view type, PublicKeyView key) {
    check_public_key(*key.algorithm, key.key);
    json.name("type").word(type).name("alg").word(key.algorithm->name).name("key_id").word(key_id(key));
  }

  void describe_key(JsonWriter& json, const KeyObject& object, const std::string& source) {
    const Algorithms algorithms = catalogue_.algorithms;
    if (object.kind == KeyKind::Public)
      return describe_public(json, "public key", decode_public_key(algorithms, object.der));
    if (object.kind == KeyKind::Certificate) {
      return describe_public(json, "certificate", decode_public_key(algorithms, public_key_of_certificate(object.der)));
    }

    const bool encrypted = object.kind == KeyKind::Encrypted;
    if (encrypted && !passphrase_) {
      json.name("type").word("private key");
    } else {
      const PrivateKeyParts parts = decode_private_key(
          algorithms, encrypted ? decrypt_private_key(object.der, passphrase_->to_open(source)) : object.der);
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

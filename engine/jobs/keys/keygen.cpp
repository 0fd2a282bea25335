#include "engine/jobs/keys/keygen.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "engine/core/base/random.h"
#include "engine/device/host_block.h"
#include "engine/device/key_derivation.h"
#include "engine/jobs/run/plan.h"
#include "engine/keys/passphrase.h"
#include "engine/keys/private_keys.h"
#include "engine/session/driver.h"
#include "formats/keys/jwk.h"
#include "formats/keys/keys.h"
#include "formats/keys/openssh.h"
#include "formats/keys/pem.h"

namespace pqsign {
namespace {

// NAME.key and NAME.pub.
class KeyPairFiles {
 public:
  KeyPairFiles(Plan& plan, const std::string& name, bool force)
      : private_(add(plan, name + std::string(private_key_extension), Output::Readers::Owner, force)),
        public_(add(plan, name + std::string(public_key_extension), Output::Readers::Usual, force)) {}

  const std::string& private_path() const { return private_.path(); }

  void open() {
    private_.open();
    public_.open();
  }

  void write(ByteView private_text, ByteView public_text) {
    private_.write(as_text(private_text));
    public_.write(as_text(public_text));
  }

  void commit() {
    private_.commit();
    try {
      public_.commit();
    } catch (const Error&) {
      unlink(private_.path().c_str());
      throw;
    }
  }

 private:
  // No older file is of this kind: a public key may be all that shows who signed a release. A link or a pipe could lead
  // a private key anywhere, so those are not written through even when forced.
  static PlannedOutput& add(Plan& plan, const std::string& path, Output::Readers readers, bool force) {
    std::error_code unexamined;
    const std::filesystem::file_status status = std::filesystem::symlink_status(path, unexamined);
    if (exists(status) && !(force && is_regular_file(status))) {
      throw RefusedError(path + " already exists, and keygen never overwrites a key", "choose another name with {-o}");
    }
    const auto reason_to_keep = [](const OlderFile& /*older*/) { return ReasonToKeep{"is in the way of a new key"}; };
    return plan.add_output(path, {"the key", reason_to_keep, readers});
  }

  PlannedOutput& private_;
  PlannedOutput& public_;
};

// Work for the session's driver.
class KeyMaker {
 public:
  struct Chunk {
    size_t count = 0;
    SecretBytes private_text;
    SecretBytes public_text;
    std::string first_id;
  };

  KeyMaker(const MakeKeys& request, ByteView passphrase, Devices& devices, KeyPairFiles& files)
      : algorithm_(*request.algorithm),
        total_(request.count),
        left_(request.count),
        passphrase_(passphrase),
        devices_(devices),
        files_(files) {}

  bool read(Chunk& chunk, const Devices::Device& device, const std::stop_token& /*stop*/) {
    const size_t batch_size = device.batch_size_for(std::array{&algorithm_});
    chunk.count = std::min(left_, passphrase_.empty() ? batch_size : 1);  // encrypting is the slow part
    left_ -= chunk.count;
    return chunk.count > 0;
  }

  std::optional<double> items_left() const { return left_; }

  auto make_worker() {
    return [this, blocks = HostBlocks()](Chunk& chunk, const Devices::Device& device) mutable {
      SecretBytes seeds(chunk.count * algorithm_.seed_size);
      fill_random(seeds);
      encode(chunk, seeds, generate(device, seeds, blocks));
    };
  }

  void write(const Chunk& chunk) {
    const size_t most =
        largest_key_file / (std::max(chunk.private_text.size(), chunk.public_text.size()) / chunk.count);
    if (total_ > most) {
      throw RequestError(fmt::format("a key file within the limit of {} MiB holds at most {} of these keys",
                                     largest_key_file >> 20, most),
                         "make several smaller pairs of files; a directory of them serves wherever a key does");
    }
    files_.write(chunk.private_text, chunk.public_text);
    if (first_id_.empty()) first_id_ = chunk.first_id;
  }

  const std::string& first_id() const { return first_id_; }

 private:
  struct Generated {
    Bytes public_keys;
    SecretBytes private_keys;  // empty where the seed is stored
  };

  Generated generate(const Devices::Device& device, ByteView seeds, HostBlocks& blocks) const {
    const size_t count = seeds.size() / algorithm_.seed_size;
    Generated keys;
    devices_.run(device, std::array{&algorithm_}, count, [&](Backend& backend) {
      const auto [placed, public_keys, private_keys] =
          blocks.in(backend.host_memory())
              .divide(std::array{seeds.size(), count * algorithm_.public_key_size,
                                 algorithm_.stores_seed() ? 0 : count * algorithm_.private_key_size});
      const WipedOnExit secret_seeds(placed);
      const WipedOnExit secret_keys(private_keys);
      std::ranges::copy(seeds, placed.begin());
      backend.generate({algorithm_, placed, public_keys, private_keys});
      keys.public_keys.assign(public_keys.begin(), public_keys.end());
      keys.private_keys.assign(private_keys.begin(), private_keys.end());
    });
    return keys;
  }

  void encode(Chunk& chunk, ByteView seeds, const Generated& keys) const {
    chunk.private_text.clear();
    chunk.public_text.clear();
    SecretBytes stored;
    for (size_t i = 0; i < chunk.count; ++i) {
      const ByteView public_key = element(ByteView(keys.public_keys), i, algorithm_.public_key_size);
      stored.clear();
      if (algorithm_.stores_seed()) {
        append(stored, element(seeds, i, algorithm_.seed_size));
      } else {
        append(stored, element(ByteView(keys.private_keys), i, algorithm_.private_key_size));
        append(stored, public_key);
      }
      KeyMember object{KeyKind::Private, encode_private_key(algorithm_, stored)};
      if (!passphrase_.empty()) object = {KeyKind::Encrypted, encrypt_private_key(object.der, passphrase_)};
      append_pem(chunk.private_text, object.kind, object.der);
      append_pem(chunk.public_text, KeyKind::Public, encode_public_key({&algorithm_, public_key}));
      if (i == 0) chunk.first_id = key_id({&algorithm_, public_key});
    }
  }

  const Algorithm& algorithm_;
  const size_t total_;
  size_t left_;
  ByteView passphrase_;
  Devices& devices_;
  KeyPairFiles& files_;
  std::string first_id_;
};

std::string public_text(const Keyring& ring, const ExportPublicKeys& request) {
  if (request.form == ExportPublicKeys::Form::Jwk) return write_public_jwks(ring);
  SecretBytes text;
  std::set<std::string_view> owners;
  for (const KnownKey& key : ring.keys()) {
    if (request.form == ExportPublicKeys::Form::Ssh) {
      append(text, as_bytes(openssh_public_line(key.public_half(), key.names, request.ssh_key_type)));
    } else if (key.names.binding) {
      if (owners.insert(key.owner()).second) append(text, as_bytes(*key.names.binding->public_file));
    } else {
      append_pem(text, KeyKind::Public, encode_public_key(key.public_half()));
    }
  }
  return std::string(as_text(text));
}

// OpenSSL would take that file's second line for the new passphrase.
bool are_from_one_file(const std::optional<std::string>& newer, const std::optional<std::string>& older) {
  const auto file_of = [](const std::optional<std::string>& source) -> std::optional<FileId> {
    const OptionalPath path = Passphrase::path_behind(source.value_or(""));
    const auto status = path ? status_of(*path == "-" ? "/dev/stdin" : *path) : std::nullopt;
    return status ? std::optional(id_of(*status)) : std::nullopt;
  };
  return file_of(newer) && file_of(newer) == file_of(older);
}

// A copy is in PKCS#8, which has no place for what a JWK says of its key.
void check_terms_lost_in_copy(const Environment& environment, const KeyMember& member, PublicKeyView key) {
  if (key.algorithm->signs() && !member.purposes.sign) {
    throw KeyError(
        fmt::format("by {}, the key is not for signing, and a copy could not say so", member.purposes.stated_by));
  }
  if (member.names.kid.empty() || member.names.kid == jwk_thumbprint(key)) return;
  environment.listener.warning("the copy cannot keep the JWK's 'kid': its tokens will name the key by its thumbprint",
                               {});
}

}  // namespace

std::string run(Session& session, const MakeKeys& request) {
  const Environment& environment = session.environment();
  Plan plan(environment, request.force);
  KeyPairFiles files(plan, request.name, request.force);
  plan.add_passphrase(request.passphrase);
  plan.approve();
  Passphrase passphrase(request.passphrase, environment.listener);
  const ByteView secret = request.passphrase ? passphrase.to_protect(files.private_path()) : ByteView();
  KeyMaker maker(request, secret, session.devices(), files);

  environment.listener.work_begins();
  files.open();
  drive(session, maker);
  files.commit();
  return maker.first_id();
}

std::string run(Session& session, const MakeTransferableKey& request) {
  const Environment& environment = session.environment();
  const Algorithm& algorithm = *request.files.algorithm;
  Plan plan(environment, request.files.force);
  KeyPairFiles files(plan, request.files.name, request.files.force);
  plan.add_passphrase(request.files.passphrase);
  plan.approve();
  Passphrase passphrase(request.files.passphrase, environment.listener);
  KeyFormat::Order order = request.order;
  if (request.files.passphrase) order.passphrase = passphrase.to_protect(files.private_path());

  Devices& devices = session.devices();
  SecretBytes seed(algorithm.seed_size);
  fill_random(seed);
  const Key key = complete_key(devices, algorithm, seed, {});
  const KeyFormat::Files written = request.format.write(key, order, [&](ByteView message) {
    Batcher batcher(devices.absorber());
    const Ticket ticket = batcher.add(key, Message::whole(message));
    devices.prepare(algorithm, [&](Backend& backend) { batcher.sign(backend, {}); });
    return joined(batcher.signature(ticket), {});
  });

  environment.listener.work_begins();
  files.open();
  files.write(written.private_text, as_bytes(written.public_text));
  files.commit();
  return written.id;
}

std::vector<std::string> run(Session& session, const CopyKeys& request) {
  const Environment& environment = session.environment();
  if (helper_scheme(request.source)) throw RequestError("a helper never gives out its key, so that cannot be copied");
  Plan plan(environment, request.force);
  KeyPairFiles files(plan, request.name, request.force);
  plan.add_keys(PrivateKeySources{{request.source}, request.source_passphrase});
  plan.add_passphrase(request.passphrase);
  plan.approve();

  if (are_from_one_file(request.passphrase, request.source_passphrase)) {
    throw RequestError("the older passphrase and the new one come from one file", "give each a source of its own");
  }
  Passphrase older(request.source_passphrase, environment.listener, "--from-passphrase");
  Passphrase newer(request.passphrase, environment.listener);
  // One that is not typed is read here, so that its faults are not taken for the key's.
  if (request.passphrase && *request.passphrase != "prompt") newer.to_protect(files.private_path());
  const SecretBytes file = read_key_source(request.source);
  SecretBytes private_text, public_text;
  std::vector<std::string> ids;
  concerning(input_name(request.source), [&] {
    for (KeyMember& member : private_members(read_key_members(environment.algorithms, file), KeyUse::Any)) {
      if (member.is_transferable()) {
        const auto passphrases = [&] { return older.to_open(request.source); };
        const ByteView passphrase = request.passphrase ? newer.to_protect(files.private_path()) : ByteView();
        older.open_one_of_several(request.source,
                                  [&] { append(private_text, private_file_of(member.der, passphrases, passphrase)); });
        append(public_text, as_bytes(public_file_of(member.der)));
        ids.push_back(transferable_ids(member.der).front());
        continue;
      }
      if (member.kind == KeyKind::Encrypted) member.der = older.decrypt(environment.algorithms, member, request.source);
      const PrivateKeyParts parts = decode_private_key(environment.algorithms, member.der);
      const Key key = complete_key(session.devices(), *parts.algorithm, parts.seed, parts.expanded, parts.public_key);
      check_terms_lost_in_copy(environment, member, {key.algorithm, key.public_key});
      ids.push_back(key_id({key.algorithm, key.public_key}));

      if (request.passphrase) member.der = encrypt_private_key(member.der, newer.to_protect(files.private_path()));
      append_pem(private_text, request.passphrase ? KeyKind::Encrypted : KeyKind::Private, member.der);
      append_pem(public_text, KeyKind::Public, encode_public_key({key.algorithm, key.public_key}));
    }
  });

  environment.listener.work_begins();
  files.open();
  files.write(private_text, public_text);
  files.commit();
  return ids;
}

void run(const Environment& environment, const SaveKeys& request) {
  Plan plan(environment, false);
  KeyPairFiles files(plan, request.name, false);
  plan.approve();
  files.open();
  files.write(request.private_text, request.public_text);
  files.commit();
}

std::string run(Session& session, const ExportPublicKeys& request, bool is_printed) {
  Plan plan(session.environment(), false);
  if (is_printed) plan.add_standard_output("the public key");
  plan.add_keys(request.keys);
  plan.add_public_keys(request.public_keys);
  plan.approve();
  if (!request.public_keys.empty()) {
    return public_text(load_public_keys(session.environment(), request.public_keys, KeyUse::Any), request);
  }

  const PrivateKeys keys(session.environment(), session.devices(), request.keys, PrivateKeys::Purpose::PublicHalves);
  keys.finish();
  return public_text(keys.ring(), request);
}

}  // namespace pqsign

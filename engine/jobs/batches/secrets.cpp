#include <fmt/format.h>

#include "engine/jobs/batches/batches.h"
#include "engine/jobs/batches/runs.h"

namespace pqsign {
namespace {

// `given` are the ciphertexts to decapsulate. Without them, `made` is their place.
void share_secrets(Session& session, const Key& key, const Texts* given, ByteSpan made, ByteSpan secrets) {
  const Algorithm& algorithm = *key.algorithm;
  if (!algorithm.encapsulates()) throw KeyError(fmt::format("it is a signing key ({}), not a KEM key", algorithm.name));
  const auto ciphertext = [&](size_t index) {
    if (given == nullptr) return ByteView();
    if (given->at(index).size() == algorithm.ciphertext_size) return given->at(index);
    throw InputError(fmt::format("a ciphertext has {} bytes, but the key is {}, whose ciphertexts have {}",
                                 given->at(index).size(), algorithm.name, algorithm.ciphertext_size));
  };
  const auto share = [&](KemBatcher& batcher, const Run& run, const Devices::Device& device) {
    std::vector<Ticket> tickets(run.size());
    batcher.clear();
    for (size_t i = run.first; i < run.end; ++i) tickets[i - run.first] = batcher.add(key, ciphertext(i));
    session.devices().run(device, std::array{&algorithm}, run.size(), [&](Backend& backend) {
      given != nullptr ? batcher.decapsulate(backend) : batcher.encapsulate(backend);
    });
    for (size_t i = run.first; i < run.end; ++i) {
      const Ticket ticket = tickets[i - run.first];
      std::ranges::copy(batcher.secret(ticket), element(secrets, i, algorithm.secret_size).begin());
      if (given != nullptr) continue;
      std::ranges::copy(batcher.ciphertext(ticket), element(made, i, algorithm.ciphertext_size).begin());
    }
  };
  try {
    drive_runs(session, {algorithm, secrets.size() / algorithm.secret_size}, [&] {
      return [&, batcher = session.borrow_kem_batcher()](const Run& run, const Devices::Device& device) {
        share(*batcher, run, device);
      };
    });
  } catch (...) {
    wipe(secrets);
    throw;
  }
}

}  // namespace

void encapsulate_secrets(Session& session, const Key& key, ByteSpan ciphertexts, ByteSpan secrets) {
  share_secrets(session, key, nullptr, ciphertexts, secrets);
}

void decapsulate_secrets(Session& session, const Key& key, const Texts& ciphertexts, ByteSpan secrets) {
  share_secrets(session, key, &ciphertexts, {}, secrets);
}

}  // namespace pqsign

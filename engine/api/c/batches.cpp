#include <fmt/core.h>

#include "engine/api/c/handles.h"
#include "engine/core/base/pipeline.h"
#include "engine/core/memory/prefetch.h"
#include "engine/core/memory/uncached_copy.h"
#include "engine/core/scheme/signature.h"
#include "engine/jobs/run/mode.h"

namespace pqsign::api {
namespace {

enum class Purpose { Verifying, Other };

// The items from `first` up to `end`, for one device.
struct Run {
  size_t first = 0;
  size_t end = 0;
  const Devices::Device* device = nullptr;

  size_t size() const { return end - first; }
};

// A job for the pipeline, which cuts a batch into runs and calls `work(batcher, run)` on each.
template <class BatcherType, class Work>
class Runs {
 public:
  using Chunk = Run;

  Runs(pqsign_engine& engine, const Algorithm& algorithm, size_t count, Purpose purpose, Work work)
      : engine_(engine), algorithm_(algorithm), count_(count), purpose_(purpose), work_(work) {}

  unsigned workers() const { return std::min<size_t>(engine_.devices.workers(), count_); }

  bool read(Run& run, const std::stop_token& /*stop*/) {
    if (next_ == count_) return false;
    run = {.first = next_, .device = &engine_.devices.choose()};
    run.end = next_ = std::min(count_, next_ + size_of_next(*run.device));
    engine_.devices.progress(count_ - next_);
    return true;
  }

  auto make_worker() {
    return [this, batcher = borrow()](const Run& run) { work_(*batcher, run); };
  }

 private:
  // The cores share a small batch evenly. A GPU's first runs grow from a quarter of the size, so that it starts sooner
  // and its workers do not all copy at the same moment.
  size_t size_of_next(const Devices::Device& device) const {
    const size_t full = purpose_ == Purpose::Verifying ? device.batch_size_for_verifying(algorithm_)
                                                       : device.batch_size_for(std::array{&algorithm_});
    if (device.gpu) return std::min(full, divide_up<size_t>(full + next_, 4));
    return std::min(full, divide_up<size_t>(count_, engine_.devices.threads()));
  }

  auto borrow() {
    if constexpr (std::is_same_v<BatcherType, Batcher>) {
      return engine_.batchers.borrow(engine_.devices.absorber());
    } else {
      return engine_.kem_batchers.borrow();
    }
  }

  pqsign_engine& engine_;
  const Algorithm& algorithm_;
  const size_t count_;
  const Purpose purpose_;
  Work work_;
  size_t next_ = 0;
};

template <class BatcherType, class Work>
void in_runs(pqsign_engine& engine, const Key& key, size_t count, Work work, Purpose purpose = Purpose::Other) {
  if (count == 0) return;
  Runs<BatcherType, Work> runs(engine, *key.algorithm, count, purpose, work);
  Pipeline<decltype(runs), Sink::None>(runs).run();
}

template <class Work>
void on_device(pqsign_engine& engine, const Key& key, const Run& run, Work work) {
  engine.devices.run(*run.device, std::array{key.algorithm}, run.size(), work);
}

// What is the same for each message of a batch.
class Messages {
 public:
  Messages(pqsign_engine& engine, const Key& key, std::span<const pqsign_bytes> messages, ByteView context,
           SignOptions options)
      : engine_(engine), key_(key), messages_(messages), framing_{context}, options_(options) {
    check_framing(*key.algorithm, framing_);
    check_mode({}, std::array{key.algorithm});
  }

  // A long message is hashed where it lies, so that it is not copied.
  Ticket add(Batcher& batcher, size_t index, ByteView signature = {}) const {
    constexpr size_t longest_copied = size_t{64} << 10;
    const ByteView message = view_of(messages_[index]);
    if (message.size() <= longest_copied) return batcher.add(key_, Message::whole(message, framing_), signature);
    MessageHash hash(key_, framing_, signature, options_);
    MessageHasher(engine_.devices.absorber()).hash({&hash, 1}, {&message, 1});
    return batcher.add(key_, Message::hashed(hash), signature);
  }

 private:
  pqsign_engine& engine_;
  const Key& key_;
  std::span<const pqsign_bytes> messages_;
  Framing framing_;
  SignOptions options_;
};

SignOptions sign_options(const Algorithm& algorithm, unsigned flags) {
  if ((flags & ~unsigned{PQSIGN_DETERMINISTIC | PQSIGN_NO_SELF_CHECK}) != 0) throw RequestError("a flag is unknown");
  const SignOptions options{(flags & PQSIGN_DETERMINISTIC) != 0, (flags & PQSIGN_NO_SELF_CHECK) == 0};
  if (options.deterministic) require_mode(algorithm, algorithm.modes.deterministic, "a deterministic signature");
  return options;
}

const Key& private_half(const pqsign_key* key) {
  if (required(key, "key").private_der.empty()) throw KeyError("the key has no private half");
  return key->key;
}

void sign(pqsign_engine& engine, const Key& key, const Messages& messages, SignOptions options, ByteSpan signatures,
          std::span<size_t> sizes) {
  in_runs<Batcher>(engine, key, sizes.size(), [&](Batcher& batcher, const Run& run) {
    std::vector<Ticket> tickets(run.size());
    const auto add_and_sign = [&] {
      batcher.clear(*run.device->backend, run.size());
      for (size_t i = run.first; i < run.end; ++i) tickets[i - run.first] = messages.add(batcher, i);
      on_device(engine, key, run, [&](Backend& backend) { batcher.sign(backend, options); });
    };
    try {
      add_and_sign();
    } catch (const SaltsSpent&) {
      add_and_sign();  // the device has failed, so this goes to the CPU
    }
    for (size_t i = run.first; i < run.end; ++i) {
      const ByteView signature = batcher.signature(tickets[i - run.first]);
      const ByteSpan place = element(signatures, i, key.algorithm->signature_size);
      if (i + 1 < run.end) prefetch(batcher.signature(tickets[i + 1 - run.first]));
      copy_uncached(signature, place);
      std::ranges::fill(place.subspan(signature.size()), 0);
      sizes[i] = signature.size();
    }
    finish_uncached_copies();
  });
}

// Returns how many are valid. `valid` may be empty.
size_t verify(pqsign_engine& engine, const Key& key, const Messages& messages, std::span<const pqsign_bytes> signatures,
              std::span<bool> valid) {
  std::atomic<size_t> valid_in_all = 0;
  const auto work = [&](Batcher& batcher, const Run& run) {
    std::vector<std::pair<size_t, Ticket>> tries;
    tries.reserve(run.size());
    batcher.clear(*run.device->backend, run.size());
    for (size_t i = run.first; i < run.end; ++i) {
      const ByteView signature = view_of(signatures[i]);
      if (i + 1 < run.end) prefetch(view_of(signatures[i + 1]));
      if (could_be_signature(*key.algorithm, signature)) tries.emplace_back(i, messages.add(batcher, i, signature));
    }
    if (!tries.empty()) on_device(engine, key, run, [&](Backend& backend) { batcher.verify(backend); });
    std::erase_if(tries, [&](const auto& each) { return !batcher.valid(each.second); });
    valid_in_all += tries.size();
    if (valid.empty()) return;
    for (const auto& [index, ticket] : tries) valid[index] = true;
  };
  in_runs<Batcher>(engine, key, signatures.size(), work, Purpose::Verifying);
  return valid_in_all;
}

// `ciphertexts` are given for decapsulation, and `made` is their place for encapsulation.
void share_secrets(pqsign_engine& engine, const Key& key, size_t count, std::span<const pqsign_bytes> ciphertexts,
                   ByteSpan made, uint8_t* secrets_place) {
  const Algorithm& algorithm = *key.algorithm;
  if (!algorithm.encapsulates()) throw KeyError(fmt::format("it is a signing key ({}), not a KEM key", algorithm.name));
  const ByteSpan secrets = array_of(secrets_place, count * algorithm.secret_size, "secrets");
  const auto work = [&](KemBatcher& batcher, const Run& run) {
    std::vector<Ticket> tickets(run.size());
    batcher.clear();
    for (size_t i = run.first; i < run.end; ++i) {
      tickets[i - run.first] = batcher.add(key, made.empty() ? view_of(ciphertexts[i]) : ByteView());
    }
    on_device(engine, key, run,
              [&](Backend& backend) { made.empty() ? batcher.decapsulate(backend) : batcher.encapsulate(backend); });
    for (size_t i = run.first; i < run.end; ++i) {
      const Ticket ticket = tickets[i - run.first];
      std::ranges::copy(batcher.secret(ticket), element(secrets, i, algorithm.secret_size).begin());
      if (!made.empty())
        std::ranges::copy(batcher.ciphertext(ticket), element(made, i, algorithm.ciphertext_size).begin());
    }
  };
  try {
    for (const pqsign_bytes& ciphertext : ciphertexts) {
      if (ciphertext.size == algorithm.ciphertext_size) continue;
      throw InputError(fmt::format("a ciphertext has {} bytes, but the key is {}, whose ciphertexts have {}",
                                   ciphertext.size, algorithm.name, algorithm.ciphertext_size));
    }
    in_runs<KemBatcher>(engine, key, count, work);
  } catch (...) {
    wipe(secrets);
    throw;
  }
}

}  // namespace
}  // namespace pqsign::api

using namespace pqsign;
using namespace pqsign::api;

pqsign_code pqsign_sign(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages, size_t count,
                        pqsign_bytes context, unsigned flags, uint8_t* signatures, size_t* sizes, pqsign_error* error) {
  const pqsign_code code = attempt(error, [&] {
    const Key& signer = private_half(key);
    const SignOptions options = sign_options(*signer.algorithm, flags);
    const Messages framed(usable(engine), signer, array_of(messages, count, "messages"), view_of(context), options);
    sign(*engine, signer, framed, options, array_of(signatures, count * signer.algorithm->signature_size, "signatures"),
         array_of(sizes, count, "sizes"));
  });
  if (code != PQSIGN_OK && sizes != nullptr) std::fill_n(sizes, count, 0);
  return code;
}

pqsign_code pqsign_verify(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* messages,
                          const pqsign_bytes* signatures, size_t count, pqsign_bytes context, bool* valid,
                          pqsign_error* error) {
  const std::span<bool> verdicts(valid, valid != nullptr ? count : 0);
  std::ranges::fill(verdicts, false);
  const pqsign_code code = answer(error, [&]() -> Result {
    const Key& trusted = required(key, "key").key;
    const Messages framed(usable(engine), trusted, array_of(messages, count, "messages"), view_of(context), {});
    if (count == 0) return {PQSIGN_INCOMPLETE, "there is nothing to verify"};
    const size_t invalid =
        count - verify(*engine, trusted, framed, array_of(signatures, count, "signatures"), verdicts);
    if (invalid == 0) return {};
    return {PQSIGN_MISMATCH, count == 1 ? "the signature does not match"
                                        : fmt::format("{} of {} signatures do not match", invalid, count)};
  });
  if (code != PQSIGN_OK && code != PQSIGN_MISMATCH) std::ranges::fill(verdicts, false);
  return code;
}

pqsign_code pqsign_encapsulate(pqsign_engine* engine, const pqsign_key* key, size_t count, uint8_t* ciphertexts,
                               uint8_t* secrets, pqsign_error* error) {
  return attempt(error, [&] {
    const ByteSpan made = array_of(ciphertexts, count * pqsign_key_ciphertext_size(key), "ciphertexts");
    share_secrets(usable(engine), required(key, "key").key, count, {}, made, secrets);
  });
}

pqsign_code pqsign_decapsulate(pqsign_engine* engine, const pqsign_key* key, const pqsign_bytes* ciphertexts,
                               size_t count, uint8_t* secrets, pqsign_error* error) {
  return attempt(error, [&] {
    share_secrets(usable(engine), private_half(key), count, array_of(ciphertexts, count, "ciphertexts"), {}, secrets);
  });
}

// The copies and kernels that make up each of ML-DSA's batch operations, in order.
#pragma once

#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/gpu/operations.h"
#include "engine/core/gpu/stream.h"
#include "engine/schemes/mldsa/gpu/challenge_product.h"
#include "engine/schemes/mldsa/gpu/keygen.h"
#include "engine/schemes/mldsa/gpu/ntt.h"
#include "engine/schemes/mldsa/gpu/sign.h"
#include "engine/schemes/mldsa/gpu/verify.h"

namespace pqsign::mldsa::gpu {

// The winners of the comparisons in pqsign-performance(7). tests/bench holds their rivals.
struct ShippedTechniques {
  using Ntt = IntegerNtt;
  using Product = TensorProduct;

  Pace pace;
};

template <class P, class DeviceStream, class Techniques = ShippedTechniques>
class Plan {
 public:
  explicit Plan(DeviceStream& stream, Techniques techniques = {}) : stream_(stream), techniques_(techniques) {}

  void generate(const KeyBatch& batch) {
    const auto count = static_cast<uint32_t>(batch.size());
    auto* seeds = allocate<KeySeeds>(count, Secrecy::Secret);
    auto* public_keys = allocate<uint8_t>(batch.public_keys.size());
    auto* private_keys =
        batch.private_keys.empty() ? nullptr : allocate<uint8_t>(batch.private_keys.size(), Secrecy::Secret);
    stream_.launch(ExpandSeeds{count, P::k, P::l, stream_.upload(batch.seeds, Secrecy::Secret), seeds});
    const StoredPoly* matrices = expand_matrices(count, reinterpret_cast<const uint8_t*>(seeds), sizeof(KeySeeds));
    stream_.launch(CompleteKeys<P, Ntt>{count, seeds, matrices, public_keys, private_keys});
    stream_.download(batch.public_keys, public_keys);
    if (private_keys != nullptr) {
      stream_.launch(HashPublicKeys<P>{count, public_keys, private_keys + P::tr_offset, P::private_key_size});
      stream_.download(batch.private_keys, private_keys);
    }
    stream_.finish(nullptr);
  }

  // Verifies the signatures too, unless `verdicts` is empty. The check shares A with signing: a wrong A does not fit
  // t1, so it cannot make a wrong signature pass.
  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures, ByteSpan verdicts) {
    const bool checked = !verdicts.empty();
    const Copy copy = copies_for_signing(checked);
    const Inputs inputs = upload(batch, copy);
    const auto key_count = static_cast<uint32_t>(batch.private_keys.size() / P::private_key_size);
    const uint8_t* keys = stream_.upload(batch.private_keys, Secrecy::Secret, copy);
    const uint8_t* rnd = stream_.upload(randomness, Secrecy::Secret, copy);

    auto* tables = allocate<SecretTables<P, Product>>(key_count, Secrecy::Secret);
    auto* made = allocate<uint8_t>(signatures.size());
    const StoredPoly* matrices = expand_matrices(key_count, keys, P::private_key_size);
    stream_.launch(PrepareSecrets<P, Product>{key_count, keys, tables});
    const uint32_t* given_up = sign_items(inputs, {keys, matrices, tables}, rnd, made);
    if (checked) {
      const uint8_t* to_check = stream_.download_to_check(signatures, made);
      const uint8_t* public_keys = stream_.upload(batch.public_keys, Secrecy::Public, copy);
      stream_.download_overtaking(verdicts, check(inputs, key_count, public_keys, matrices, to_check));
    } else {
      stream_.download(signatures, made);
    }
    if (stream_.finish(given_up) != 0) throw DeviceError("signing found no acceptable signature on the GPU");
  }

  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) {
    const Inputs inputs = upload(batch, Copy::Overtaking);
    const auto key_count = static_cast<uint32_t>(batch.public_keys.size() / P::public_key_size);
    const uint8_t* keys = stream_.upload(batch.public_keys, Secrecy::Public, Copy::Overtaking);
    const uint8_t* given = stream_.upload(signatures);
    const StoredPoly* matrices = expand_matrices(key_count, keys, P::public_key_size);
    stream_.download(verdicts, check(inputs, key_count, keys, matrices, given));
    stream_.finish(nullptr);
  }

 private:
  using Ntt = typename Techniques::Ntt;
  using Product = typename Techniques::Product;

  // The repetitions that signing is expected to take. Only speed depends on them.
  static constexpr double mean_attempts = P::set == 44 ? 4.36 : P::set == 65 ? 5.14 : 3.91;

  struct Inputs {
    uint32_t count;
    const Item* items;
    const uint8_t* messages;
  };

  struct SigningKeys {
    const uint8_t* encoded;
    const StoredPoly* matrices;
    const SecretTables<P, Product>* tables;
  };

  // Of one round, or of the kernel that finishes.
  struct Counters {
    uint32_t waiting;
    uint32_t committed;
    uint32_t answered;
    uint32_t given_up;
  };

  template <class T>
  T* allocate(size_t count, Secrecy secrecy = Secrecy::Public) {
    return stream_.template allocate<T>(count, secrecy);
  }

  Inputs upload(const Batch& batch, Copy copy) {
    return {static_cast<uint32_t>(batch.items.size()), stream_.upload(batch.items, Secrecy::Public, copy),
            stream_.upload(batch.messages, Secrecy::Public, copy)};
  }

  const StoredPoly* expand_matrices(uint32_t key_count, const uint8_t* rho, size_t stride) {
    auto* matrices = allocate<StoredPoly>(size_t{key_count} * P::k * P::l);
    stream_.launch(ExpandMatrices{key_count, P::k, P::l, rho, stride, matrices});
    return matrices;
  }

  // Returns a device word that counts the items for which no signature was found.
  const uint32_t* sign_items(const Inputs& inputs, const SigningKeys& keys, const uint8_t* rnd, uint8_t* signatures) {
    using Finish = FinishItems<P, Techniques>;
    const Schedule schedule = plan_rounds(inputs.count, mean_attempts, techniques_.pace);
    const size_t rounds = schedule.rounds.size();
    uint32_t slots = schedule.stragglers * Finish::width;
    for (const RoundShape& shape : schedule.rounds) slots = std::max(slots, shape.slots());

    // The backlogs take turns with two arrays of entries. No counter is used twice, so that all are zeroed at once.
    auto* entries = allocate<Pending>(size_t{2} * inputs.count);
    auto* counters = allocate<Counters>(rounds + 1);
    stream_.zero(counters, (rounds + 1) * sizeof *counters);
    const auto backlog = [&](size_t i) { return Backlog{&counters[i].waiting, entries + i % 2 * inputs.count}; };
    uint32_t* given_up = &counters[rounds].given_up;

    auto* seeds = allocate<ItemSeeds>(inputs.count, Secrecy::Secret);
    auto* states = allocate<AttemptState<P>>(slots, Secrecy::Secret);
    const Attempts<P, Techniques> attempts{seeds, keys.matrices, keys.tables, states, signatures};
    stream_.launch(SeedItems<P>{inputs.count, inputs.items, inputs.messages, keys.encoded, rnd, seeds, backlog(0)});
    for (size_t i = 0; i < rounds; ++i) {
      const Round round{schedule.rounds[i], backlog(i)};
      stream_.launch(Commit<P, Techniques>{attempts, round, {&counters[i].committed}});
      stream_.launch(Challenge<P, Techniques>{attempts, round});
      stream_.launch(
          Respond<P, Techniques>{attempts, round, backlog(i + 1), {&counters[i].answered}, stream_.multiprocessors()});
    }
    stream_.launch(Finish{attempts, backlog(rounds), schedule.stragglers, given_up});
    return given_up;
  }

  // Returns the verdicts, in device memory.
  const uint8_t* check(const Inputs& inputs, uint32_t key_count, const uint8_t* public_keys, const StoredPoly* matrices,
                       const uint8_t* signatures) {
    auto* tr = allocate<uint8_t>(size_t{key_count} * hash_size);
    auto* t1_hat = allocate<StoredPoly>(size_t{key_count} * P::k);
    auto* states = allocate<VerifyingState<P>>(inputs.count);
    auto* results = allocate<uint8_t>(inputs.count);
    stream_.zero(results, inputs.count);  // an item that no thread reaches must not inherit an old verdict
    stream_.launch(HashPublicKeys<P>{key_count, public_keys, tr, hash_size});
    stream_.launch(TransformT1<P, Ntt>{key_count, public_keys, t1_hat});
    stream_.launch(DecodeSignatures<P>{inputs.count, inputs.items, inputs.messages, signatures, tr, states});
    stream_.launch(RecoverCommitments<P, Ntt>{inputs.count, inputs.items, signatures, matrices, t1_hat, states});
    stream_.launch(CompareCommitments<P>{inputs.count, signatures, states, results});
    return results;
  }

  DeviceStream& stream_;
  Techniques techniques_;
};

template <class DeviceStream>
SignatureOperations<DeviceStream> operations(int set) {
  return with_parameters(set, []<class P>(P) -> SignatureOperations<DeviceStream> {
    using Own = Plan<P, DeviceStream>;
    return {[](DeviceStream& stream, const KeyBatch& batch) { Own(stream).generate(batch); },
            [](DeviceStream& stream, const Batch& batch, auto... arrays) { Own(stream).sign(batch, arrays...); },
            [](DeviceStream& stream, const Batch& batch, auto... arrays) { Own(stream).verify(batch, arrays...); }};
  });
}

}  // namespace pqsign::mldsa::gpu

// The copies and kernels that make up each of ML-DSA's batch operations, in order.
#pragma once

#include <algorithm>

#include "engine/core/error.h"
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

  uint32_t block_items = 64;  // a signing block's share of a large batch; the larger, the less its tail costs
  uint32_t speculation = 8;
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

  // Verifies the signatures where they lie, too, unless `verdicts` is empty.
  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures, ByteSpan verdicts) {
    const Inputs inputs = upload(batch);
    const auto key_count = static_cast<uint32_t>(batch.private_keys.size() / P::private_key_size);
    const uint8_t* keys = stream_.upload(batch.private_keys, Secrecy::Secret);
    const uint8_t* rnd = stream_.upload(randomness, Secrecy::Secret);
    const uint8_t* public_keys = verdicts.empty() ? nullptr : stream_.upload(batch.public_keys);

    auto* tables = allocate<SecretTables<P, Product>>(key_count, Secrecy::Secret);
    auto* seeds = allocate<ItemSeeds>(inputs.count, Secrecy::Secret);
    const StoredPoly* matrices = expand_matrices(key_count, keys, P::private_key_size);
    stream_.launch(PrepareSecrets<P, Product>{key_count, keys, tables});
    stream_.launch(SeedItems<P>{inputs.count, inputs.items, inputs.messages, keys, rnd, seeds});

    const uint32_t blocks = signing_blocks(inputs.count);
    auto* queue = allocate<Queue>(1);
    stream_.zero(queue, sizeof(Queue));
    const Schedule schedule{.queue = queue,
                            .items = inputs.count,
                            .live_limit = std::min<uint32_t>(divide_up(inputs.count, blocks), AttemptPool::capacity),
                            .speculation = techniques_.speculation,
                            .max_attempts = max_attempts};
    auto* attempts = allocate<AttemptState<P>>(size_t{blocks} * AttemptPool::capacity, Secrecy::Secret);
    auto* made = allocate<uint8_t>(signatures.size());
    stream_.launch(Signer{blocks, schedule, inputs.items, seeds, matrices, tables, attempts, made});

    // The check shares A with signing. A wrong A does not fit t1, so it cannot make a wrong signature pass.
    if (public_keys != nullptr) check(inputs, key_count, public_keys, matrices, made, verdicts);
    stream_.download(signatures, made);
    if (stream_.finish(&queue->given_up) != 0) throw DeviceError("signing found no acceptable signature on the GPU");
  }

  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) {
    const Inputs inputs = upload(batch);
    const auto key_count = static_cast<uint32_t>(batch.public_keys.size() / P::public_key_size);
    const uint8_t* keys = stream_.upload(batch.public_keys);
    const uint8_t* given = stream_.upload(signatures);
    check(inputs, key_count, keys, expand_matrices(key_count, keys, P::public_key_size), given, verdicts);
    stream_.finish(nullptr);
  }

 private:
  using Ntt = typename Techniques::Ntt;
  using Product = typename Techniques::Product;
  using Signer = SignItems<P, Techniques>;

  struct Inputs {
    uint32_t count;
    const Item* items;
    const uint8_t* messages;
  };

  template <class T>
  T* allocate(size_t count, Secrecy secrecy = Secrecy::Public) {
    return stream_.template allocate<T>(count, secrecy);
  }

  Inputs upload(const Batch& batch) {
    return {static_cast<uint32_t>(batch.items.size()), stream_.upload(batch.items), stream_.upload(batch.messages)};
  }

  // A small batch is spread over every multiprocessor, for latency. A large one fills them.
  uint32_t signing_blocks(uint32_t count) const {
    const uint32_t processors = stream_.multiprocessors();
    return std::clamp(count / techniques_.block_items, std::min(count, processors), processors * Signer::blocks_per_sm);
  }

  const StoredPoly* expand_matrices(uint32_t key_count, const uint8_t* rho, size_t stride) {
    auto* matrices = allocate<StoredPoly>(size_t{key_count} * P::k * P::l);
    stream_.launch(ExpandMatrices{key_count, P::k, P::l, rho, stride, matrices});
    return matrices;
  }

  void check(const Inputs& inputs, uint32_t key_count, const uint8_t* public_keys, const StoredPoly* matrices,
             const uint8_t* signatures, ByteSpan verdicts) {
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
    stream_.download(verdicts, results);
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

// The copies and kernels that make up each of ML-KEM's batch operations, in order.
#pragma once

#include "engine/core/gpu/operations.h"
#include "engine/core/gpu/stream.h"
#include "engine/schemes/mlkem/gpu/ntt.h"
#include "engine/schemes/mlkem/gpu/pke.h"

namespace pqsign::mlkem::gpu {

// The NTT is the winner of the comparison in pqsign-performance(7). tests/bench holds its rival.
template <class P, class DeviceStream, class Ntt = TensorNtt>
class Plan {
 public:
  explicit Plan(DeviceStream& stream) : stream_(stream) {}

  void generate(const KeyBatch& batch) {
    const auto count = static_cast<uint32_t>(batch.size());
    const Input seeds = upload(batch.seeds, key_seed_size, Secrecy::Secret);
    const Output rho_sigma = allocate(count, 2 * seed_size, Secrecy::Secret);
    const Output public_keys = allocate(count, P::public_key_size, Secrecy::Public);
    const bool both = !batch.private_keys.empty();
    const Output private_keys = both ? allocate(count, P::private_key_size, Secrecy::Secret) : Output{};
    stream_.launch(ExpandSeeds{{count}, P::k, seeds, rho_sigma});
    const Entry* matrices = expand_matrices(count, field(rho_sigma));
    stream_.launch(CompleteKeys<P, Ntt>{{count, field(rho_sigma, seed_size)},
                                        field(rho_sigma),
                                        field(seeds, seed_size),
                                        matrices,
                                        public_keys,
                                        private_keys});
    stream_.download(batch.public_keys, public_keys.first);
    if (both) {
      const Output hashes{private_keys.first + P::hash_offset, P::private_key_size};
      stream_.launch(HashPublicKeys<P>{{count}, field(public_keys), hashes});
      stream_.download(batch.private_keys, private_keys.first);
    }
    stream_.finish(nullptr);
  }

  void encapsulate(const KemBatch& batch, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets) {
    const Inputs in = upload(batch, P::public_key_size, Secrecy::Public);
    const Input messages = upload(randomness, seed_size, Secrecy::Secret);
    const Output hashes = allocate(in.key_count, seed_size, Secrecy::Public);
    stream_.launch(HashPublicKeys<P>{{in.key_count}, in.keys, hashes});
    const Encrypted made = encrypt(in, in.keys, field(hashes), messages, Secrecy::Public);
    stream_.download(ciphertexts, made.ciphertexts.first);
    stream_.download(secrets, made.secrets.first);
    stream_.finish(nullptr);
  }

  void decapsulate(const KemBatch& batch, ByteView ciphertexts, ByteSpan secrets) {
    const Inputs in = upload(batch, P::private_key_size, Secrecy::Secret);
    const Input given = upload(ciphertexts, P::ciphertext_size, Secrecy::Public);
    const Output messages = allocate(in.count, seed_size, Secrecy::Secret);
    stream_.launch(Decrypt<P, Ntt>{in.count, in.items, in.keys, given, messages});
    // The second ciphertext shows whether the first is rejected, and what it decrypted to.
    const Encrypted remade =
        encrypt(in, field(in.keys, P::ek_offset), field(in.keys, P::hash_offset), field(messages), Secrecy::Secret);
    stream_.launch(RejectIfDifferent<P>{
        {in.count}, in.items, field(in.keys, P::z_offset), given, field(remade.ciphertexts), remade.secrets});
    stream_.download(secrets, remade.secrets.first);
    stream_.finish(nullptr);
  }

 private:
  struct Inputs {
    uint32_t count;
    uint32_t key_count;
    const uint32_t* items;
    Input keys;
  };

  struct Encrypted {
    Output ciphertexts;
    Output secrets;
  };

  template <class Byte>
  static Input field(Strided<Byte> array, size_t offset = 0) {
    return {array.first + offset, array.stride};
  }

  Output allocate(size_t count, size_t size, Secrecy secrecy) {
    return {stream_.template allocate<uint8_t>(count * size, secrecy), size};
  }

  Input upload(ByteView array, size_t size, Secrecy secrecy) { return {stream_.upload(array, secrecy), size}; }

  Inputs upload(const KemBatch& batch, size_t key_size, Secrecy secrecy) {
    return {static_cast<uint32_t>(batch.items.size()), static_cast<uint32_t>(batch.keys.size() / key_size),
            stream_.upload(batch.items), upload(batch.keys, key_size, secrecy)};
  }

  const Entry* expand_matrices(uint32_t key_count, Input rho) {
    const uint32_t count = key_count * P::k * P::k;
    auto* entries = stream_.template allocate<Entry>(count);
    stream_.launch(ExpandMatrices{{count}, P::k, rho, entries});
    return entries;
  }

  // Algorithm 17.
  Encrypted encrypt(const Inputs& in, Input public_keys, Input key_hashes, Input messages, Secrecy of_ciphertexts) {
    const Encrypted made{allocate(in.count, P::ciphertext_size, of_ciphertexts),
                         allocate(in.count, seed_size, Secrecy::Secret)};
    const Output coins = allocate(in.count, seed_size, Secrecy::Secret);
    const Entry* matrices = expand_matrices(in.key_count, field(public_keys, P::rho_offset));
    stream_.launch(DeriveSecrets{{in.count}, in.items, messages, key_hashes, made.secrets, coins});
    stream_.launch(
        Encrypt<P, Ntt>{{in.count, field(coins)}, in.items, public_keys, matrices, messages, made.ciphertexts});
    return made;
  }

  DeviceStream& stream_;
};

template <class DeviceStream>
KemOperations<DeviceStream> operations(int set) {
  return with_parameters(set, []<class P>(P) -> KemOperations<DeviceStream> {
    using Own = Plan<P, DeviceStream>;
    return {
        [](DeviceStream& stream, const KeyBatch& batch) { Own(stream).generate(batch); },
        [](DeviceStream& stream, const KemBatch& batch, auto... arrays) { Own(stream).encapsulate(batch, arrays...); },
        [](DeviceStream& stream, const KemBatch& batch, auto... arrays) { Own(stream).decapsulate(batch, arrays...); }};
  });
}

}  // namespace pqsign::mlkem::gpu

// Verify (Algorithm 16) on the host, with a signature in each lane of L's vector of 16-bit numbers.
#pragma once

#include <cstring>
#include <memory>

#include "engine/schemes/falcon/encoding.h"
#include "engine/schemes/falcon/points.h"
#include "engine/schemes/falcon/recovery.h"

namespace pqsign::falcon {

template <class L, class P>
class Verifier {
  using ShortVec = typename L::ShortVec;
  static constexpr size_t lanes = sizeof(ShortVec) / 2;

  // An Array would lose the attribute that lets a vector's lanes be reached as plain numbers.
  struct Poly {
    ShortVec* values;

    PQ_INLINE ShortVec& operator[](int i) const { return values[i]; }
  };

 public:
  // See cpu::Kernels.
  static void verify(const keccak::Absorber& absorber, const Batch& batch, std::span<const uint32_t> order,
                     ByteView signatures, ByteSpan verdicts) {
    const Points points(absorber, batch, signatures.data() + salt_offset, P::signature_size);
    const auto verifier = std::make_unique<Verifier>();
    for (size_t first = 0; first < order.size(); first += lanes) {
      const size_t count = order.size() - first < lanes ? order.size() - first : lanes;
      verifier->verify_lanes(batch, points, order.subspan(first, count), signatures, verdicts);
    }
  }

 private:
  void verify_lanes(const Batch& batch, const Points& points, std::span<const uint32_t> items, ByteView signatures,
                    ByteSpan verdicts) {
    load_keys(batch, items);
    int32_t norms[lanes] = {};
    for (size_t lane = 0; lane < items.size(); ++lane) {
      const uint8_t* signature = &signatures[size_t{items[lane]} * P::signature_size];
      verdicts[items[lane]] = decode(signature, lane) && key_valid_[lane] &&
                              std::memcmp(signature + salt_offset, points.salt(items[lane]), salt_size) == 0;
    }
    add_squares(norms);
    times_h<L, P, Alone>(Poly{s_}, Poly{h_});
    points.sample(items, coefficients(c_), lanes);
    for (int i = 0; i < P::n; ++i) s_[i] = Field<L>::reduce(ShortVec(c_[i] - s_[i]));
    add_squares(norms);
    for (size_t lane = 0; lane < items.size(); ++lane) verdicts[items[lane]] &= norms[lane] <= P::norm_bound;
  }

  // The items are in order of their keys, so the lanes hold one key if the first and the last do.
  void load_keys(const Batch& batch, std::span<const uint32_t> items) {
    const uint32_t first = batch.items[items.front()].key;
    const bool one_key = first == batch.items[items.back()].key;
    if (one_key && only_key_ == first) return;
    only_key_ = one_key ? int64_t{first} : -1;
    for (size_t lane = 0; lane < (one_key ? 1 : items.size()); ++lane) {
      key_valid_[lane] = decode_public_key<P>(batch.public_key(batch.items[items[lane]].key).data(),
                                              Array<int16_t, lanes>{coefficients(h_) + lane});
    }
    for (size_t lane = 1; one_key && lane < lanes; ++lane) key_valid_[lane] = key_valid_[0];
    for (int i = 0; one_key && i < P::n; ++i) h_[i] = L::splat_short(coefficients(h_)[i * lanes]);
    transform_h<L, P, Alone>(Poly{h_});
  }

  bool decode(const uint8_t* signature, size_t lane) {
    int16_t* s2 = coefficients(s_) + lane;
    const auto put = [&](int i, int value) PQ_INLINE_LAMBDA { s2[i * lanes] = static_cast<int16_t>(value); };
    return decompress_vartime<P>(signature, P::signature_size, put);
  }

  void add_squares(int32_t* norms) {
    for (int i = 0; i < P::n; ++i) {
      for (size_t lane = 0; lane < lanes; ++lane)
        norms[lane] = add_square(norms[lane], coefficients(s_)[i * lanes + lane]);
    }
  }

  static int16_t* coefficients(ShortVec* poly) { return reinterpret_cast<int16_t*>(poly); }

  ShortVec h_[P::n];
  ShortVec s_[P::n];
  ShortVec c_[P::n + Points::overrun];
  bool key_valid_[lanes];
  int64_t only_key_ = -1;
};

}  // namespace pqsign::falcon

#include "tests/support/falcon_textbook.h"

#include <openssl/evp.h>

#include <cmath>
#include <cstring>
#include <memory>
#include <numbers>

#include "engine/core/base/owned.h"
#include "engine/core/hashes/keccak/sponge.h"
#include "engine/schemes/falcon/parameters.h"

namespace pqsign::test::textbook {
namespace {

using falcon::q;
using Number = std::complex<double>;
__extension__ using Wide = unsigned __int128;

template <class Formula>
Values pointwise(size_t n, Formula formula) {
  Values values(n);
  for (size_t j = 0; j < n; ++j) values[j] = formula(j);
  return values;
}

// Root j of x^n + 1.
Number zeta(size_t j, size_t n) {
  static const Values roots = pointwise(2048, [](double k) { return std::polar(1.0, std::numbers::pi * k / 1024); });
  return roots[(2 * j + 1) * (1024 / n)];
}

// Algorithms 1 and 2.
std::array<Values, 2> split(const Values& a) {
  const size_t half = a.size() / 2;
  return {pointwise(half, [&](size_t j) { return (a[j] + a[j + half]) / 2.0; }),
          pointwise(half, [&](size_t j) { return (a[j] - a[j + half]) / (2.0 * zeta(j, 2 * half)); })};
}

Values merge(const std::array<Values, 2>& parts) {
  const size_t half = parts[0].size();
  return pointwise(2 * half, [&](size_t j) { return parts[0][j % half] + zeta(j, 2 * half) * parts[1][j % half]; });
}

std::vector<int64_t> inverse_fft(const Values& a) {
  if (a.size() == 1) return {std::llround(a[0].real())};
  const auto parts = split(a);
  const std::array halves = {inverse_fft(parts[0]), inverse_fft(parts[1])};
  std::vector<int64_t> coefficients(a.size());
  for (size_t i = 0; i < a.size(); ++i) coefficients[i] = halves[i % 2][i / 2];
  return coefficients;
}

Integers centred_coefficients(const Values& a) {
  Integers centred;
  for (const int64_t value : inverse_fft(a)) centred.push_back(static_cast<int>((value % q + q + q / 2) % q - q / 2));
  return centred;
}

struct BitReader {
  ByteView bytes;
  size_t at;

  int take(int count) {
    int value = 0;
    for (; count > 0; --count, ++at) value = 2 * value + (bytes[at / 8] >> (7 - at % 8) & 1);
    return value;
  }

  Integers take_signed(int n, int bits) {
    Integers values(n);
    for (int& value : values) value = (take(bits) ^ 1 << (bits - 1)) - (1 << (bits - 1));
    return values;
  }
};

struct BitWriter {
  Bytes bytes;
  int spare = 0;

  void put(int value, int count) {
    while (count-- > 0) {
      if (spare == 0) bytes.push_back(0);
      spare = (spare + 7) % 8;
      bytes.back() |= (count < 31 ? value >> count & 1 : 0) << spare;
    }
  }
};

// Algorithms 8 and 9. A leaf holds an entry of D.
struct Tree {
  Values value;
  std::vector<Tree> children;

  static Tree of_gram(const Values& g00, const Values& g10, const Values& g11) {
    const size_t n = g00.size();
    Tree tree{pointwise(n, [&](size_t j) { return g10[j] / g00[j]; })};
    const Values d11 = pointwise(n, [&](size_t j) { return g11[j] - std::norm(tree.value[j]) * g00[j]; });
    for (const Values* d : {&g00, &d11}) {
      if (n == 1) {
        tree.children.push_back({*d});
        continue;
      }
      const auto parts = split(*d);
      tree.children.push_back(
          of_gram(parts[0], pointwise(n / 2, [&](size_t j) { return std::conj(parts[1][j]); }), parts[0]));
    }
    return tree;
  }
};

using SampleLeaf = std::function<int(double centre, double d)>;

// Algorithm 11.
std::array<Values, 2> ff_sampling(const std::array<Values, 2>& t, const Tree& tree, const SampleLeaf& sample_leaf) {
  const auto sample = [&](const Values& target, const Tree& child) -> Values {
    if (target.size() == 1) return {Number(sample_leaf(target[0].real(), child.value[0].real()))};
    return merge(ff_sampling(split(target), child, sample_leaf));
  };
  const Values z1 = sample(t[1], tree.children[1]);
  return {sample(pointwise(z1.size(), [&](size_t j) { return t[0][j] + (t[1][j] - z1[j]) * tree.value[j]; }),
                 tree.children[0]),
          z1};
}

Wide decimal(std::string_view digits) {
  Wide value = 0;
  for (const char digit : digits) value = 10 * value + (digit - '0');
  return value;
}

Wide big_endian(ByteView bytes) {
  Wide value = 0;
  for (const uint8_t byte : bytes) value = value << 8 | byte;
  return value;
}

// Algorithm 12.
int base_sampler(Wide u) {
  int z0 = 0;
  for (const char* entry :
       {"3024686241123004913666", "1564742784480091954050", "636254429462080897535", "199560484645026482916",
        "47667343854657281903", "8595902006365044063", "1163297957344668388", "117656387352093658", "8867391802663976",
        "496969357462633", "20680885154299", "638331848991", "14602316184", "247426747", "3104126", "28824", "198",
        "1"}) {
    z0 += u < decimal(entry) ? 1 : 0;
  }
  return z0;
}

// Algorithms 13 and 14.
bool ber_exp(double x, double ccs, const std::function<uint8_t()>& coin) {
  const int s = static_cast<int>(x / std::numbers::ln2);
  const auto fixed = [](double value) { return static_cast<Wide>(value * 0x1p63); };
  Wide y = 0;
  for (const uint64_t c : std::initializer_list<uint64_t>{
           0x00000004741183a3, 0x00000036548cfc06, 0x0000024fdcbf140a, 0x0000171d939de045, 0x0000d00cf58f6f84,
           0x000680681cf796e3, 0x002d82d8305b0fea, 0x011111110e066fd0, 0x0555555555070f00, 0x155555555581ff00,
           0x400000000002b400, 0x7fffffffffff4800, 0x8000000000000000}) {
    y = c - (fixed(x - s * std::numbers::ln2) * y >> 63);
  }
  const Wide threshold = (2 * (fixed(ccs) * y >> 63) - 1) >> std::min(s, 63);
  int difference = 0;
  for (int shift = 56; shift >= 0 && difference == 0; shift -= 8)
    difference = coin() - static_cast<uint8_t>(threshold >> shift);
  return difference < 0;
}

// The inverse of candidate_words(), on ChaCha20's key stream.
class Trials {
 public:
  explicit Trials(ByteView key) : cipher_(EVP_CIPHER_CTX_new()) {
    EVP_EncryptInit_ex(cipher_.get(), EVP_chacha20(), nullptr, key.data(), Bytes(16).data());
  }

  Bytes next() {
    if (count_++ % 3 == 0) {
      int size = 0;
      EVP_EncryptUpdate(cipher_.get(), reinterpret_cast<uint8_t*>(block_.data()), &size, Bytes(64).data(), 64);
    }
    const uint32_t* words = &block_[5 * ((count_ - 1) % 3)];
    const Wide u = Wide{words[2] & 0x3ff} << 62 | Wide{words[1] & 0x7fffffff} << 31 | (words[0] & 0x7fffffff);
    coin_ = (uint64_t{words[3]} << 32 | words[4]) ^ 0x8000000080000000;
    Bytes trial;
    for (int shift = 64; shift >= 0; shift -= 8) trial.push_back(static_cast<uint8_t>(u >> shift));
    trial.push_back(words[2] >> 31);
    return trial;
  }

  uint8_t coin() { return static_cast<uint8_t>(coin_ = std::rotl(coin_, 8)); }

 private:
  Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> cipher_;
  std::array<uint32_t, 16> block_{};
  size_t count_ = 0;
  uint64_t coin_ = 0;
};

}  // namespace

Values fft(const Integers& coefficients) {
  if (coefficients.size() == 1) return {Number(coefficients[0])};
  std::array<Integers, 2> halves;
  for (size_t i = 0; i < coefficients.size(); ++i) halves[i % 2].push_back(coefficients[i]);
  return merge({fft(halves[0]), fft(halves[1])});
}

PrivateKey::PrivateKey(const Algorithm& algorithm, ByteView encoded) {
  const int n = algorithm.set;
  BitReader reader{encoded, 8};
  f = reader.take_signed(n, n == 512 ? 6 : 5);
  g = reader.take_signed(n, n == 512 ? 6 : 5);
  big_f = reader.take_signed(n, 8);
  const std::array hat = {fft(f), fft(g), fft(big_f)};
  big_g = centred_coefficients(pointwise(n, [&](size_t j) { return (double{q} + hat[1][j] * hat[2][j]) / hat[0][j]; }));
}

Integers decode_h(const Algorithm& algorithm, ByteView public_key) {
  BitReader reader{public_key, 8};
  Integers h(algorithm.set);
  for (int& value : h) value = reader.take(14);
  return h;
}

Integers hash_to_point(const Algorithm& algorithm, ByteView salt, ByteView message) {
  keccak::Sponge sponge = keccak::shake256().absorb(salt).absorb(message);
  Integers c;
  while (std::ssize(c) < algorithm.set) {
    const auto word = static_cast<int>(big_endian(sponge.squeeze<2>()));
    if (word < 5 * q) c.push_back(word % q);
  }
  return c;
}

Bytes pack(uint8_t header, const Integers& values, int bits) {
  BitWriter writer{{header}};
  for (const int value : values) writer.put(value, bits);
  return writer.bytes;
}

Bytes encode_signature(const Algorithm& algorithm, ByteView salt, const Integers& s2) {
  BitWriter writer{joined(Bytes{static_cast<uint8_t>(algorithm.set == 512 ? 0x39 : 0x3a)}, salt)};
  for (const int value : s2) {
    const int magnitude = std::abs(value) % minus_zero;
    writer.put(value < 0 || value == minus_zero ? 1 : 0, 1);
    writer.put(magnitude, 7);
    writer.put(1, magnitude / 128 + 1);
  }
  return writer.bytes;
}

Integers decode_s2(const Algorithm& algorithm, ByteView signature) {
  BitReader reader{signature, size_t{8} * 41};
  Integers s2(algorithm.set);
  for (int& value : s2) {
    const int sign = 1 - 2 * reader.take(1);
    for (value = reader.take(7); reader.take(1) == 0;) value += 128;
    value *= sign;
  }
  return s2;
}

Integers recover_s1(const Integers& c, const Integers& s2, const Integers& h) {
  const std::array hat = {fft(c), fft(s2), fft(h)};
  return centred_coefficients(pointwise(c.size(), [&](size_t j) { return hat[0][j] - hat[1][j] * hat[2][j]; }));
}

int sampler_z(double centre, double sigma, double sigma_min, const std::function<Bytes()>& trial,
              const std::function<uint8_t()>& coin) {
  const double r = centre - std::floor(centre);
  for (;;) {
    const Bytes bytes = trial();
    const int z0 = base_sampler(big_endian(ByteView(bytes).first(9)));
    const int b = bytes[9] & 1;
    const int z = b + (2 * b - 1) * z0;
    const double x = (z - r) * (z - r) / (2 * sigma * sigma) - z0 * z0 / (2 * 1.8205 * 1.8205);
    if (ber_exp(x, sigma_min / sigma, coin)) return z + static_cast<int>(std::floor(centre));
  }
}

std::array<uint32_t, 5> candidate_words(ByteView trial) {
  const Wide u = big_endian(trial.first(9));
  Bytes coin(trial.begin() + 10, trial.end());
  coin.resize(8, 0x80);
  const auto halves = static_cast<uint64_t>(big_endian(coin)) ^ 0x8000000080000000;
  return {static_cast<uint32_t>(u) & 0x7fffffff, static_cast<uint32_t>(u >> 31) & 0x7fffffff,
          static_cast<uint32_t>(u >> 62) | uint32_t{trial[9]} << 31, static_cast<uint32_t>(halves >> 32),
          static_cast<uint32_t>(halves)};
}

Signed sign(const Algorithm& algorithm, ByteView private_key, ByteView message, ByteView randomness) {
  const size_t n = algorithm.set;
  const PrivateKey key(algorithm, private_key);
  const Values f = fft(key.f), g = fft(key.g), big_f = fft(key.big_f), big_g = fft(key.big_g);
  const Tree tree =
      Tree::of_gram(pointwise(n, [&](size_t j) { return std::norm(g[j]) + std::norm(f[j]); }),
                    pointwise(n, [&](size_t j) { return big_g[j] * std::conj(g[j]) + big_f[j] * std::conj(f[j]); }),
                    pointwise(n, [&](size_t j) { return std::norm(big_g[j]) + std::norm(big_f[j]); }));
  const ByteView salt = randomness.first(falcon::salt_size);
  const Values c = fft(hash_to_point(algorithm, salt, message));
  const std::array t = {pointwise(n, [&](size_t j) { return -c[j] * big_f[j] / double{q}; }),
                        pointwise(n, [&](size_t j) { return c[j] * f[j] / double{q}; })};
  Trials trials(randomness.subspan(falcon::salt_size));
  return falcon::with_parameters(algorithm.set, [&]<class P>(P) {
    for (int attempts = 1;; ++attempts) {
      const auto z = ff_sampling(t, tree, [&](double centre, double d) {
        return sampler_z(
            centre, P::sigma / std::sqrt(d), P::sigma_min, [&] { return trials.next(); },
            [&] { return trials.coin(); });
      });
      const Integers s1 =
          centred_coefficients(pointwise(n, [&](size_t j) { return c[j] - z[0][j] * g[j] - z[1][j] * big_g[j]; }));
      const Integers s2 =
          centred_coefficients(pointwise(n, [&](size_t j) { return z[0][j] * f[j] + z[1][j] * big_f[j]; }));
      int64_t norm = 0;
      for (size_t i = 0; i < n; ++i) norm += s1[i] * s1[i] + s2[i] * s2[i];
      if (norm <= P::norm_bound) return Signed{encode_signature(algorithm, salt, s2), attempts};
    }
  });
}

}  // namespace pqsign::test::textbook

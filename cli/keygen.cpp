#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/log.h"
#include "cli/output.h"
#include "cli/process.h"
#include "cli/sources.h"
#include "engine/core/key.h"
#include "engine/core/pipeline.h"
#include "engine/core/random.h"
#include "engine/device/host_block.h"
#include "engine/schemes/table.h"
#include "formats/keys/keys.h"
#include "formats/keys/pem.h"
#include "formats/text/text.h"

namespace pqsign {
namespace {

// A job for the pipeline.
class KeyMaker {
 public:
  struct Chunk {
    size_t count = 0;
    const Devices::Device* device = nullptr;
    SecretBytes private_text;
    SecretBytes public_text;
    std::string first_id;
  };

  KeyMaker(const Algorithm& algorithm, size_t count, ByteView passphrase, Devices& devices, const File& private_file,
           const File& public_file)
      : algorithm_(algorithm),
        total_(count),
        left_(count),
        passphrase_(passphrase),
        devices_(devices),
        private_file_(private_file),
        public_file_(public_file) {}

  unsigned workers() const { return devices_.workers(); }

  bool read(Chunk& chunk, const std::stop_token& /*stop*/) {
    if (interrupted()) throw Interrupted();
    chunk.device = &devices_.choose();
    chunk.count = std::min(left_, passphrase_.empty() ? chunk.device->batch_size : 1);  // encrypting is the slow part
    left_ -= chunk.count;
    devices_.progress(left_);
    return chunk.count > 0;
  }

  auto make_worker() {
    return [this, blocks = HostBlocks()](Chunk& chunk) mutable {
      SecretBytes seeds(chunk.count * algorithm_.seed_size);
      fill_random(seeds);
      encode(chunk, seeds, generate(*chunk.device, seeds, blocks));
    };
  }

  void write(const Chunk& chunk) {
    const size_t most =
        largest_key_file / (std::max(chunk.private_text.size(), chunk.public_text.size()) / chunk.count);
    if (total_ > most) {
      throw RequestError(fmt::format("a key file within the limit of {} MiB holds at most {} of these keys",
                                     largest_key_file >> 20, most),
                         "make several smaller pairs of files; -k and -p take a directory");
    }
    private_file_.write(as_text(chunk.private_text));
    public_file_.write(as_text(chunk.public_text));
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
      KeyObject object{KeyKind::Private, encode_private_key(algorithm_, stored)};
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
  const File& private_file_;
  const File& public_file_;
  std::string first_id_;
};

}  // namespace

ExitStatus keygen(const KeygenOptions& options) {
  forbid_core_dumps();
  const Algorithm& algorithm = *find_algorithm(builtin_algorithms(), options.alg);
  if (options.name.ends_with('/') || options.name == "-")
    throw RequestError("-o takes a NAME, for NAME.key and NAME.pub");
  const std::string private_path = options.name + ".key";
  const std::string public_path = options.name + ".pub";
  for (const std::string& path : {private_path, public_path}) {
    if (struct stat status{}; lstat(path.c_str(), &status) != 0) continue;
    throw RequestError(path + " already exists, and keygen never overwrites a key", "choose another name with -o");
  }
  Passphrase passphrase(options.passphrase);
  const ByteView secret = options.passphrase ? passphrase.get(private_path) : ByteView();
  Devices devices(options.devices, log::warning);

  catch_interrupts();
  PendingFile private_file(AT_FDCWD, private_path, private_path, 0600);
  PendingFile public_file(AT_FDCWD, public_path, public_path);
  KeyMaker maker(algorithm, options.count, secret, devices, private_file.file(), public_file.file());
  Pipeline(maker).run();
  private_file.file().sync();
  public_file.file().sync();
  private_file.create();
  try {
    public_file.create();
  } catch (const Error&) {
    unlink(private_path.c_str());
    throw;
  }
  sync_directory_of(private_path);

  log::info(fmt::format("wrote {} to {} and {}", counted(options.count, std::string(algorithm.name) + " key"),
                        private_path, public_path));
  if (options.count == 1) log::info("id " + maker.first_id());
  return Success;
}

}  // namespace pqsign

// What the opaque types of the C API hold.
#pragma once

#include <unistd.h>

#include "engine/api/c/boundary.h"
#include "engine/device/batcher.h"
#include "engine/device/devices.h"
#include "engine/device/kem_batcher.h"

namespace pqsign::api {

// Things that are slow to make, each lent to one thread at a time.
template <class T>
class Pool {
 public:
  using Loan = std::unique_ptr<T, std::function<void(T*)>>;

  template <class... Arguments>
  Loan borrow(const Arguments&... to_make_one) {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      idle_.reserve(all_.size() + 1);  // so that giving back cannot fail
      idle_.push_back(&all_.emplace_back(to_make_one...));
    }
    Loan loan(idle_.back(), [this](T* borrowed) { give_back(borrowed); });
    idle_.pop_back();
    return loan;
  }

 private:
  void give_back(T* borrowed) {
    borrowed->clear();  // of the keys that it was given
    const std::lock_guard lock(mutex_);
    idle_.push_back(borrowed);
  }

  std::mutex mutex_;
  std::deque<T> all_;
  std::vector<T*> idle_;
};

// Throws RequestError for a null engine, and for one that another process opened.
pqsign_engine& usable(pqsign_engine* engine);

DeviceOptions device_options(const char* devices, unsigned threads);

}  // namespace pqsign::api

struct pqsign_engine {  // NOLINT(readability-identifier-naming): the C API's name
  const pid_t owner = getpid();
  pqsign::Devices devices;

  // After the devices, whose memory they hold.
  pqsign::api::Pool<pqsign::Batcher> batchers;
  pqsign::api::Pool<pqsign::KemBatcher> kem_batchers;
};

struct pqsign_key {  // NOLINT(readability-identifier-naming): the C API's name
  pqsign::Key key;
  std::string id;
  std::string algorithm_name;
  pqsign::SecretBytes private_der;  // as its file holds it, less any encryption; empty for a public key
};

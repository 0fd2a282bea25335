#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace pqsign {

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

}  // namespace pqsign

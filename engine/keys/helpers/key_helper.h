// A running key helper. Nothing that it says is taken on trust, and nothing that it does can hang the job.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "engine/io/environment.h"
#include "engine/io/line_channel.h"
#include "formats/keys/helper_protocol.h"

namespace pqsign {

// One thread of its own does all the talking, so that the helper stays busy while the job's threads read and write.
class KeyHelper {
 public:
  using Clock = std::chrono::steady_clock;

  struct Launch {
    std::string program;
    std::vector<std::string> withheld;  // environment variables
    helper::Greeting greeting;
    std::chrono::seconds timeout;  // for a silence while answers are awaited
  };

  // A request, whose id is chosen here, and its answer.
  struct Exchange {
    helper::Request request;
    std::optional<helper::Answer> answer;
  };

  // Starts the program, and waits for it to introduce its key. Throws Error.
  KeyHelper(const Environment& environment, Launch launch);
  ~KeyHelper();

  const std::string& name() const { return name_; }
  const helper::Introduction& introduction() const { return introduction_; }

  // Any thread may call it. It returns once all have their answers, or else with the reason why the rest never will.
  std::optional<Error> exchange(std::span<Exchange> exchanges);

  // Gives the helper up, for a fault that only the caller can see.
  void abandon(const Error& fault);

  // Ends the helper's input, and lets it exit. Throws Error if it has misbehaved at any time.
  void finish();

 private:
  struct Pending {
    Exchange* exchange;
    size_t* unanswered;  // in its call of exchange()
  };

  void await_introduction();
  void converse();
  bool send_requests();
  void receive_answers();
  void accept(helper::Answer answer);
  void check_time();
  void part();
  void join();

  template <class Parse>
  auto next(Parse parse);
  std::string without_pin(std::string text) const;
  [[noreturn]] void fail(const std::string& what_it_did, const Hint& hint = {}) const;
  [[noreturn]] void fail_for_ending();
  [[noreturn]] void fail_for_silence() const;

  const Environment& environment_;
  const Launch launch_;
  const std::string name_;
  helper::Introduction introduction_;

  // These belong to the thread that talks.
  ChildProcess child_;
  LineChannel channel_;
  helper::Reader reader_;
  std::map<uint64_t, Pending> in_flight_;
  uint64_t last_id_ = 0;
  Clock::time_point silent_since_;  // its last answer, or the request that ended its rest
  std::optional<Clock::time_point> interrupted_at_;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::deque<Pending> queue_;
  bool finishing_ = false;
  std::optional<Error> abandoned_;
  std::optional<Error> failure_;  // once it is set, no Pending is used again

  std::jthread talker_;
};

}  // namespace pqsign

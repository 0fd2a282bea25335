#include "cli/process.h"

#include <fcntl.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <mutex>
#include <thread>

#include "engine/core/base/threads.h"
#include "engine/io/paths.h"

namespace pqsign {
namespace {

constexpr size_t full_stack = size_t{8} << 20;

Cancellation cancellation;
std::atomic<int> caught_signal = 0;
sem_t signal_caught;

// Without SA_RESTART, so that a blocked call returns.
void set_handler(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

void note_signal(int number) {
  int none = 0;
  caught_signal.compare_exchange_strong(none, number);
  cancellation.request();
  sem_post(&signal_caught);
}

// A signal reaches one thread, and any other may be blocked on a pipe that nobody reads.
[[noreturn]] void wake_threads_once_interrupted() {
  TEMP_FAILURE_RETRY(sem_wait(&signal_caught));
  set_handler(SIGURG, [](int /*number*/) {});
  for (;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    std::error_code unlisted;
    for (std::filesystem::directory_iterator task("/proc/self/task", unlisted), end; task != end;
         task.increment(unlisted)) {
      syscall(SYS_tgkill, getpid(), std::stoi(task->path().filename()), SIGURG);
    }
  }
}

}  // namespace

void prepare_process() {
  // Each batch allocates its workspace. Keep that memory, rather than fault it in again for the next.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS, nullptr);  // never shown, and slow to load
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Opened the wrong way round, so that using it still fails.
    if (fcntl(standard, F_GETFD) == -1) open("/dev/null", standard == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void run_with_full_stacks(const std::function<void()>& work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, full_stack);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
  if (rlimit limit{}; getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur >= full_stack) return work();
  start_thread("with a larger stack than 'ulimit -s' allows", work).join();
}

void forbid_core_dumps() {
  const rlimit none{0, 0};
  if (setrlimit(RLIMIT_CORE, &none) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0) {
    throw system_error("cannot turn core dumps off");
  }
}

void catch_interrupts() {
  static std::once_flag once;
  std::call_once(once, [] {
    sem_init(&signal_caught, 0, 0);
    if (std::jthread waker = try_thread(wake_threads_once_interrupted); waker.joinable()) waker.detach();
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction before {};
      const bool ignored = sigaction(signal, nullptr, &before) == 0 && before.sa_handler == SIG_IGN;  // as under nohup
      if (!ignored) set_handler(signal, note_signal);
    }
  });
}

const Cancellation& interruption() { return cancellation; }

void forget_interrupt() { caught_signal = 0; }

void die_if_interrupted() {
  if (caught_signal == 0) return;
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
}

}  // namespace pqsign

#include "engine/io/file_thread.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "engine/io/file.h"

namespace pqsign {
namespace {

TEST(FileThread, KeepsNoDescriptorOfTheProcessOpen) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe2(ends.data(), O_NONBLOCK), 0);
  const File reading(ends[0], "a pipe");
  File writing(ends[1], "a pipe");

  FileThread thread;
  std::thread::id worker;
  thread.run([&] { worker = std::this_thread::get_id(); });
  if (worker == std::this_thread::get_id()) GTEST_SKIP() << "this system gives a thread no table of its own";

  writing.close();
  char byte = 0;
  EXPECT_EQ(read(reading.descriptor(), &byte, 1), 0) << "the pipe still has a writer";
  thread.run([] { EXPECT_GT(File::open_input("/dev/null").descriptor(), STDERR_FILENO); });
}

TEST(FileThread, PassesAnExceptionOnAndStillWorks) {
  FileThread thread;
  EXPECT_THROW(thread.run([] { throw Interrupted(); }), Interrupted);
  int calls = 0;
  thread.run([&] { thread.run([&] { ++calls; }); });
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace pqsign

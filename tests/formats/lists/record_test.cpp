#include "formats/lists/record.h"

#include "formats/text/text.h"
#include "tests/formats/support.h"

namespace pqsign::test {
namespace {

using Records = Seeded;

TEST_F(Records, RecordsReadBack) {
  RecordParser parser(RecordParser::Use::Entry);
  for (int round = 0; round < 2000; ++round) {
    const std::string path = awkward_text();
    const std::string id = "[" + json_string(awkward_text()) + ", 1.50]";
    const Bytes signature = random_bytes(random() % 40);
    TextBuffer line;
    RecordWriter(line, {path, 0, id}).base64("signature", signature).end();
    const size_t size = line.size() - 1;
    line += std::string(line_padding, ' ');
    const Record& record = parser.parse(line.view().substr(0, size));
    ASSERT_TRUE(record.path == path && record.id == id && as_text(*record.signature) == as_text(signature))
        << line.view();
  }
}

}  // namespace
}  // namespace pqsign::test

#include "cli/parser.h"

#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>

namespace pqsign {
namespace {

bool is_option_like(std::string_view word) { return word.size() > 1 && word.starts_with('-'); }

class Parser {
 public:
  Parser(const Words& arguments, Options& options, Operands operands)
      : words_(arguments),
        options_(options),
        operands_(operands),
        letters_(operands == Operands::AreItsOwn ? "-:" : "+:") {
    words_.insert(words_.begin(), "pqsign");
    for (std::string& word : words_) argv_.push_back(word.data());
    argv_.push_back(nullptr);
    for (const Option& each : options.all()) describe(each.description());
    long_options_.push_back({});
  }

  Words parse() {
    optind = 0;  // makes glibc start afresh
    while (parse_next()) {
    }
    Words rest(words_.begin() + optind, words_.end());
    if (operands_ == Operands::BeginACommand) return rest;
    for (const std::string& word : rest) take_operand(word);
    return {};
  }

 private:
  static constexpr int operand_code = 1;

  void describe(const Option::Description& described) {
    if (described.is_operand()) {
      operand_name_ = described.name;
      return;
    }
    long_options_.push_back({described.name.c_str() + 2, described.is_flag() ? no_argument : required_argument});
    if (described.letter != '\0') letters_ += fmt::format("{}{}", described.letter, described.is_flag() ? "" : ":");
  }

  bool parse_next() {
    const size_t index = std::max(optind, 1);
    const int count = static_cast<int>(words_.size());
    const int code = getopt_long(count, argv_.data(), letters_.c_str(), long_options_.data(), nullptr);
    if (code == -1) return false;
    if (code == operand_code) {
      take_operand(optarg);
      return true;
    }
    const bool failed = code == '?' || code == ':';
    const Option::Description& option = option_in(words_[index], static_cast<char>(failed ? optopt : code));
    if (failed) throw RequestError(option.name + (option.is_flag() ? " takes no value" : " has no value"));
    if (!option.is_flag() && optarg == argv_[optind - 1]) check_separate_value(option, optarg);
    options_.give(option.name, option.is_flag() ? "" : optarg);
    return true;
  }

  // getopt_long() accepts abbreviations, which a new option could change the meaning of. So the name is looked up here.
  const Option::Description& option_in(const std::string& word, char letter) const {
    if (word.starts_with("--")) return options_.named(word.substr(0, word.find('='))).description();
    for (const Option& option : options_.all()) {
      if (option.description().letter == letter) return option.description();
    }
    const std::string as_long = "-" + word.substr(0, word.find('='));
    throw RequestError(fmt::format("there is no option -{}", letter),  // the rest of the word may be a secret
                       options_.find(as_long) != nullptr
                           ? fmt::format("did you mean {}?", as_long)
                           : "--help lists the options; a file whose name begins with a dash goes after --");
  }

  void check_separate_value(const Option::Description& option, const std::string& value) const {
    if (is_option_like(value)) {  // it is not repeated, since it may be a secret that was given by mistake
      throw RequestError(fmt::format("{} has no value: the word after it begins with a dash", option.name),
                         fmt::format("a shell variable may be unset; if that word is the value, write {}={}",
                                     option.name, option.placeholder));
    }
    const char* next = argv_[optind];
    if (option.takes_glob && next != nullptr && !is_option_like(next) &&
        value.find_first_of("*?[") == std::string::npos) {
      throw RequestError(
          fmt::format("{} {} is followed by {}, as if the shell had expanded a glob", option.name, value, next),
          fmt::format("put the glob in quotes; or, if this is meant, write {}={}", option.name, value));
    }
  }

  void take_operand(const std::string& word) {
    if (operand_name_.empty()) throw RequestError(fmt::format("'{}' is neither an option nor the value of one", word));
    options_.give(operand_name_, word);
  }

  Words words_;
  std::vector<char*> argv_;
  Options& options_;
  const Operands operands_;
  std::string letters_;  // begins with the marks that keep the words in order, and getopt_long() silent
  std::vector<::option> long_options_;
  std::string operand_name_;
};

}  // namespace

Words parse_arguments(const Words& arguments, Options& options, Operands operands) {
  return Parser(arguments, options, operands).parse();
}

}  // namespace pqsign

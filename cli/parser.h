// Commands and their options. Parsing, help and completions are all derived from one definition of each.
#pragma once

#include <charconv>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/shells/completions.h"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's name
class App;
class Option;
}  // namespace CLI

namespace pqsign {

using Words = std::vector<std::string>;
using OptionalText = std::optional<std::string>;

// Runs a command, and gives its exit status.
using Action = std::function<int()>;

struct Definitions;

// `names` are such as "-k,--key", or for operands "FILE". Another option is referred to by one of its names.
struct OptionText {
  const char* names;
  const char* placeholder;
  const char* description;
};

class Option {
 public:
  Option& required();
  Option& repeatable();
  Option& needs(const char* other);
  Option& needs_one_of(Words others);
  Option& excludes(std::initializer_list<const char*> others);
  // Its value is one of these, in any letter case.
  Option& one_of(Words choices);
  // Completions offer these, and it may have other values.
  Option& suggests(Words choices);
  // Otherwise an empty value is an error, since that is what an unset shell variable leaves.
  Option& may_be_empty();
  // Its value is a glob, so a plain name that an operand follows shows that the shell has expanded it.
  Option& takes_glob();

 private:
  friend class Command;
  Option(Definitions& definitions, CLI::Option& option) : definitions_(definitions), option_(option) {}

  Definitions& definitions_;
  CLI::Option& option_;
};

class Command {
 public:
  Command add_command(const char* name, const char* description, const char* example);
  void runs(Action action);

  // A place for the values of options, which lasts as long as the parser.
  template <class T>
  T& keep() {
    return *static_cast<T*>(keep(std::make_shared<T>()));
  }

  // For a class that holds the command's options, with `define(Command)` and `int run()`.
  template <class Definition>
  void is() {
    auto& definition = keep<Definition>();
    definition.define(*this);
    runs([&] { return definition.run(); });
  }

  // The heading under which help lists the options that follow. Those under "" are not listed.
  void group(const char* heading);
  bool has(const char* option) const;
  void at_most_one_of(std::initializer_list<const char*> options);

  Option flag(const char* names, bool& value, const char* description);
  Option text(const OptionText& text, std::string& value);
  Option text(const OptionText& text, OptionalText& value);
  Option list(const OptionText& text, Words& values);
  // `take` may throw a RequestError that says what the option takes.
  Option value(const OptionText& text, std::function<void(const std::string&)> take);

  template <class Number>
  Option number(const char* names, Number& number, Number most, const char* description) {
    return value({names, "N", description}, [&number, most](const std::string& text) {
      if (!parse_number(text, number) || !(number > 0 && number <= most))
        refuse_number(text, static_cast<uint64_t>(most));
    });
  }

  template <class Number>
  static bool parse_number(std::string_view text, Number& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size();
  }

 private:
  friend class Parser;
  Command(Definitions& definitions, CLI::App& app) : definitions_(definitions), app_(app) {}
  void* keep(std::shared_ptr<void> values);
  void add_verbosity();
  [[noreturn]] static void refuse_number(const std::string& text, uint64_t most);

  Definitions& definitions_;
  CLI::App& app_;
};

class Parser {
 public:
  Parser(const char* description, const std::string& version, const char* footer);
  ~Parser();

  Command program();
  // Those that run something, at any depth.
  std::vector<Command> runnable_commands();
  std::vector<CommandOutline> outline() const;

  // Gives each option its value, and returns what to run. Throws RequestError.
  Action parse(const Words& arguments);

 private:
  std::unique_ptr<Definitions> definitions_;
};

}  // namespace pqsign

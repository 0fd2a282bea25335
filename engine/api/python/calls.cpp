#include "engine/api/python/calls.h"

#include <unistd.h>

#include <cstring>

namespace pqsign::python {
namespace {

nb::object call_python(const std::function<PyObject*()>& step) {
  PyObject* result = nullptr;
  surviving_exit([&] { result = step(); });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// The GIL is released for as long as it lasts, but for the watcher's functions.
class Watch {
 public:
  Watch(nb::handle should_stop, std::exception_ptr& raised)
      : should_stop_(should_stop), raised_(raised), before_(pqsign_watch(&watcher_)), state_(PyEval_SaveThread()) {}
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() {
    take_gil();
    pqsign_watch(before_);
  }

 private:
  static bool should_stop(void* data) {
    Watch& watch = *static_cast<Watch*>(data);
    bool stops = false;
    watch.with_gil([&] {
      call_python([] { return PyErr_CheckSignals() == 0 ? Py_NewRef(Py_None) : nullptr; });
      if (watch.should_stop_.is_none()) return;
      stops = call_python([&] { return PyObject_CallNoArgs(watch.should_stop_.ptr()); }).is(Py_True);
    });
    return stops || watch.raised_;
  }

  static void warn(void* data, const char* message, const char* hint) {
    static_cast<Watch*>(data)->with_gil([&] { call_errors("warn", nb::make_tuple(message, hint)); });
  }

  void take_gil() const {
    surviving_exit([this] { PyEval_RestoreThread(state_); });
  }

  void with_gil(const std::function<void()>& step) {
    if (raised_) return;
    take_gil();
    try {
      step();
    } catch (const std::exception&) {
      raised_ = std::current_exception();
    }
    state_ = PyEval_SaveThread();
  }

  const nb::handle should_stop_;
  std::exception_ptr& raised_;
  const pqsign_watcher watcher_{should_stop, warn, this};
  const pqsign_watcher* const before_;
  PyThreadState* state_;
};

}  // namespace

void surviving_exit(const std::function<void()>& step) noexcept {
  try {
    step();
  } catch (...) {
    for (;;) pause();
  }
}

pqsign_error call_watched(const std::function<void(pqsign_error*)>& work, nb::handle should_stop) {
  pqsign_error error;
  std::exception_ptr raised;
  {
    const Watch watch(should_stop, raised);
    work(&error);
  }
  if (raised) std::rethrow_exception(raised);
  return error;
}

nb::object call_errors(const char* function, const nb::tuple& arguments) {
  const nb::object found = call_python([] { return PyImport_ImportModule("pqsign.errors"); }).attr(function);
  return call_python([&] { return PyObject_CallObject(found.ptr(), arguments.ptr()); });
}

void raise(const pqsign_error& error) {
  const nb::object exception =
      call_errors("error_for", nb::make_tuple(static_cast<int>(error.code), +error.message, pqsign_error_hint(&error)));
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

std::shared_ptr<const pqsign_key> Key::hold() const {
  if (!key_) raise({PQSIGN_ERROR_KEY, "the key is closed"});
  return key_;
}

// A helper may take a while to exit.
void Key::close() {
  std::shared_ptr<const pqsign_key> key = std::move(key_);
  call_watched([&](pqsign_error* error) {
    key.reset();
    *error = {};
  });
}

const char* c_string(const nb::bytes& text) {
  if (std::strlen(text.c_str()) != text.size())
    throw nb::value_error("embedded null byte, which no path and no option of a job can hold");
  return text.c_str();
}

}  // namespace pqsign::python

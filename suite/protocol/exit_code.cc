#include "suite/protocol/exit_code.h"

#include <cstdio>
#include <filesystem>
#include <system_error>

#include <kernelgate/device.h>
#include <kernelgate/error.h>

#include "base/table.h"

namespace kg {
namespace {

int report(Outcome outcome, const std::string& message) {
  std::fputs(("kernelgate: " + printable(message) + "\n").c_str(), stderr);
  return static_cast<int>(outcome);
}

}  // namespace

int exit_code_of(const std::function<Outcome()>& body) {
  try {
    const Outcome outcome = body();
    if (std::fflush(stdout) != 0) throw InputError("cannot write to standard output");
    return static_cast<int>(outcome);
  } catch (const InputError& error) {
    return report(Outcome::bad_input, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return report(Outcome::bad_input, error.what());  // Of a path that the user gave.
  } catch (const DeviceLost& error) {
    return report(Outcome::fail, error.what());
  } catch (const std::system_error& error) {
    return report(Outcome::incomplete, error.what());  // No process, pipe or memory was to be had.
  } catch (const std::bad_alloc&) {
    return report(Outcome::incomplete, "ran out of memory");
  } catch (const std::exception& error) {
    return report(Outcome::incomplete, std::string("internal error: ") + error.what());
  }
}

}  // namespace kg

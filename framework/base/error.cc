#include "framework/base/error.h"

#include <new>

namespace hedgerow {

void RethrowWithContext(const std::string& context) {
  try {
    throw;
  } catch (const InputError& error) {
    throw InputError(StrCat(context, ": ", error.what()));
  } catch (const std::bad_alloc&) {
    throw Error(StrCat(context, ": out of memory"));
  } catch (const std::exception& error) {
    throw Error(StrCat(context, ": ", error.what()));
  }
}

}  // namespace hedgerow

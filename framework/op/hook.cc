#include "framework/op/hook.h"

namespace hedgerow {

ComponentRegistry<Hook>& Hooks() {
  static ComponentRegistry<Hook> registry("hook");
  return registry;
}

}  // namespace hedgerow

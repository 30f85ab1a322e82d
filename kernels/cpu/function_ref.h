#pragma once

#include <type_traits>
#include <utility>

namespace hedgerow {

template <typename Signature>
class FunctionRef;

// A callable parameter that never allocates. It must not outlive what it refers to.
template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <typename F>
    requires(!std::is_same_v<F, FunctionRef> && std::is_invocable_r_v<Result, const F&, Args...>)
  FunctionRef(const F& callable)  // NOLINT(google-explicit-constructor): lambdas convert in calls
      : callable_(&callable), call_([](const void* f, Args... args) -> Result {
          return (*static_cast<const F*>(f))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace hedgerow

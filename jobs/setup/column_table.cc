#include "jobs/setup/column_table.h"

#include "framework/base/error.h"

namespace hedgerow::jobs {
namespace {

template <typename Item>
Array ArrayOf(const std::vector<Item>& values) {
  const std::string_view format = std::same_as<Item, float>      ? "f"
                                  : std::same_as<Item, double>   ? "g"
                                  : std::same_as<Item, int32_t>  ? "i"
                                  : std::same_as<Item, int64_t>  ? "l"
                                  : std::same_as<Item, uint64_t> ? "L"
                                                                 : Array::kStrings;
  return {.format = std::string(format),
          .length = std::ssize(values),
          .buffers = {{}, Array::Trusted(values.data())}};
}

Array ArrayOf(const Categories& values) {
  for (const int32_t code : values.codes) {
    Require(code < std::ssize(values.names), "it has the code ", code, ", but only ",
            values.names.size(), " categories");
  }
  Array codes = ArrayOf(values.codes);
  codes.dictionary = std::make_shared<Array>(ArrayOf(values.names));
  return codes;
}

}  // namespace

Data Data::FromArrow(ArrowArrayStream& stream) {
  return Data(std::make_shared<Frame>(std::vector<Frame::Chunks>{{"", ImportArrays(stream)}}));
}

std::shared_ptr<const Frame> FrameOf(const Data& data) {
  if (data.columns() == nullptr) return data.frame();
  std::vector<Frame::Chunks> columns;
  columns.reserve(data.columns()->size());
  for (const Column& column : *data.columns()) {
    try {
      const auto view = [](const auto& values) { return ArrayOf(values); };
      columns.push_back({column.name, {std::visit(view, column.values)}});
    } catch (const InputError&) {
      RethrowWithContext(StrCat("column ", Quoted{column.name}));
    }
  }
  return std::make_shared<Frame>(std::move(columns));
}

}  // namespace hedgerow::jobs

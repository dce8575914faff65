// Just enough of GTest and of ops-math's test frame to run an exported test of the tiling over the simulator's
// contexts.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>

#include "acl/acl.h"
#include "register/op_impl_registry.h"

inline std::vector<void (*)()> g_tests;

inline void Expect(bool holds, int line)
{
    if (!holds) {
        std::printf("failed at line %d\n", line);
        std::exit(1);
    }
}

#define TEST(suite, name)                                            \
    static void name();                                              \
    static const bool name##Added = (g_tests.push_back(name), true); \
    static void name()
#define ASSERT_TRUE(a) Expect(a, __LINE__)
#define EXPECT_FALSE(a) ASSERT_TRUE(!(a))
#define EXPECT_EQ(a, b) ASSERT_TRUE((a) == (b))
#define EXPECT_LT(a, b) ASSERT_TRUE((a) < (b))
#define ASSERT_GE(a, b) ASSERT_TRUE((a) >= (b))
#define ASSERT_LT EXPECT_LT

namespace Ops::Math {

struct AnyValue {
    std::function<void(gert::RuntimeAttrs&)> addTo;

    template <typename T>
    static AnyValue CreateFrom(const T& value)
    {
        return {[value](gert::RuntimeAttrs& attributes) { attributes.Add(value); }};
    }
};

}  // namespace Ops::Math

namespace gert {

struct TilingContextPara {
    struct TensorDescription {
        std::pair<std::vector<int64_t>, std::vector<int64_t>> shapes;
        ge::DataType dtype;
        ge::Format format;
    };
    using OpAttr = std::pair<std::string, Ops::Math::AnyValue>;

    TilingContextPara(const char* type, const std::vector<TensorDescription>& inputs,
                      const std::vector<TensorDescription>& outputs, const std::vector<OpAttr>& attributes,
                      const std::vector<uint32_t>& inputCounts, const std::vector<uint32_t>& outputCounts, void*,
                      uint64_t, uint64_t, uint64_t tilingBytes)
    {
        node.type = type;
        node.tilingData = TilingData(tilingBytes);
        Add(inputs, inputCounts, node.inputs);
        Add(outputs, outputCounts, node.outputs);
        for (const OpAttr& attribute : attributes) {
            attribute.second.addTo(node.attributes);
        }
    }

    static void Add(const std::vector<TensorDescription>& given, const std::vector<uint32_t>& counts,
                    dslc_sim::OpTensors& side)
    {
        for (const uint32_t count : counts) {
            side.parameters.push_back({side.tensors.size(), count});
            for (uint32_t i = 0; i < count; ++i) {
                const TensorDescription& each = given.at(side.tensors.size());
                Tensor& tensor = side.tensors.emplace_back();
                tensor.dtype = each.dtype;
                for (const int64_t extent : each.shapes.first) {
                    tensor.shapes.shape.AppendDim(extent);
                }
            }
        }
    }

    mutable dslc_sim::OpNode node;
};

}  // namespace gert

struct TilingInfo {
    int64_t tilingKey = 0;
    uint32_t blockNum = 0;
    size_t tilingDataSize = 0;
    std::unique_ptr<uint8_t[]> tilingData;
};

inline bool ExecuteTiling(const gert::TilingContextPara& given, TilingInfo& info)
{
    dslc_sim::OpNode& node = given.node;
    gert::TilingContext context(node);
    const bool passed = dslc_sim::Registered(node.type).tiling(&context) == ge::GRAPH_SUCCESS;
    const auto* data = static_cast<const uint8_t*>(node.tilingData.GetData());
    const std::vector<uint8_t> bytes(data, data + node.tilingData.GetDataSize());
    info = {static_cast<int64_t>(node.tilingKey), node.blocks, bytes.size(), std::make_unique<uint8_t[]>(bytes.size())};
    std::copy(bytes.begin(), bytes.end(), info.tilingData.get());
    return passed;
}

int main()
{
    aclrtSetDevice(0);
    for (const auto test : g_tests) {
        test();
    }
    std::printf("%zu passed", g_tests.size());
}

// Just enough of GTest and of ops-math's test frame to run an exported test of the tiling over the simulator's
// contexts.
#pragma once

#include <cstdio>
#include <cstdlib>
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
    template <typename T>
    static std::any CreateFrom(const T& value)
    {
        return Stored(value);
    }

    template <typename T>
    static std::any Stored(const T& value)
    {
        return value;
    }

    template <typename T>
    static std::any Stored(const std::vector<T>& items)
    {
        return gert::TypedContinuousVector<T>{{items.data(), items.size()}};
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
    using OpAttr = std::pair<std::string, std::any>;

    TilingContextPara(const char* type, const std::vector<TensorDescription>& inputs,
                      const std::vector<TensorDescription>& outputs, const std::vector<OpAttr>& attributes,
                      const std::vector<uint32_t>& inputCounts, const std::vector<uint32_t>& outputCounts, void*,
                      uint64_t, uint64_t, uint64_t tilingBytes)
    {
        node.type = type;
        node.tilingData.capacity = tilingBytes;
        Add(inputs, inputCounts, node.inputs, node.inputParameters);
        Add(outputs, outputCounts, node.outputs, node.outputParameters);
        for (const OpAttr& attribute : attributes) {
            node.attributes.values.push_back(attribute.second);
        }
    }

    static void Add(const std::vector<TensorDescription>& given, const std::vector<uint32_t>& counts,
                    std::vector<dslc_sim::OpTensor>& tensors, std::vector<AnchorInstanceInfo>& parameters)
    {
        for (const uint32_t count : counts) {
            parameters.push_back({tensors.size(), count});
            for (uint32_t i = 0; i < count; ++i) {
                const TensorDescription& each = given.at(tensors.size());
                tensors.push_back({{each.dtype}, {each.shapes.first}, {}});
            }
        }
    }

    dslc_sim::OpNode node;
};

}  // namespace gert

struct TilingInfo {
    int64_t tilingKey = 0;
    uint32_t blockNum = 0;
    size_t tilingDataSize = 0;
    std::unique_ptr<uint8_t[]> tilingData;
};

inline bool ExecuteTiling(gert::TilingContextPara para, TilingInfo& info)
{
    gert::TilingContext context(para.node);
    const bool passed = dslc_sim::Registered(para.node.type).tiling(&context) == ge::GRAPH_SUCCESS;
    const std::vector<uint8_t>& bytes = para.node.tilingData.bytes;
    info = {static_cast<int64_t>(para.node.tilingKey), para.node.blocks, bytes.size(),
            std::make_unique<uint8_t[]>(bytes.size())};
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

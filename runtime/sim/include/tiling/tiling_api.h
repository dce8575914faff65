// How much scratch the high-level calls ask for, as far as operators have been seen to ask.
#pragma once

#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

namespace ge {

class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }
    int64_t GetShapeSize() const
    {
        int64_t size = !dims_.empty();
        for (const int64_t extent : dims_) {
            size *= extent;
        }
        return size;
    }

private:
    std::vector<int64_t> dims_;
};

}  // namespace ge

namespace AscendC {

// A call whose scratch is `copies` of its source, and at least so many repeats.
#define DSLC_SIM_SCRATCH(Name, copies)                                                                              \
    inline void Get##Name##MaxMinTmpSize(const ge::Shape& shape, uint32_t typeSize, [[maybe_unused]] bool reuses,   \
                                         uint32_t& most, uint32_t& least)                                           \
    {                                                                                                               \
        least = (copies) * 256;                                                                                     \
        most = std::max<uint32_t>(least, (copies) * shape.GetShapeSize() * typeSize);                               \
    }                                                                                                               \
    inline void Get##Name##TmpBufferFactorSize([[maybe_unused]] uint32_t typeSize, uint32_t& live, uint32_t& extra) \
    {                                                                                                               \
        [[maybe_unused]] const bool reuses = false;                                                                 \
        live = copies;                                                                                              \
        extra = 0;                                                                                                  \
    }

DSLC_SIM_SCRATCH(Log, 0)
DSLC_SIM_SCRATCH(Sign, 3)
DSLC_SIM_SCRATCH(Sin, typeSize == 4 ? 3 - reuses : 8)
DSLC_SIM_SCRATCH(Cos, typeSize == 4 ? 3 - reuses : 8)

#undef DSLC_SIM_SCRATCH

// On A2 a column is spread over blocks, and then over padded rows unless the rows fill whole blocks. The least scratch
// holds as many rows as a block has elements. Bytes are broadcast as halves, in copies of both operands.
inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC& platform, const ge::Shape& src,
                                      const ge::Shape& dst, uint32_t typeSize, bool, uint32_t& most, uint32_t& least)
{
    const int64_t block = dslc_sim::kBlockBytes, size = std::max(typeSize, 2u);
    const auto roundUp = [](int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; };
    const auto halves = [&](const ge::Shape& shape) { return roundUp(2 * shape.GetShapeSize(), block); };
    const int64_t copies = typeSize == 1 ? halves(src) + halves(dst) : 0;
    if (src.GetShapeSize() == 1 || src.GetShapeSize() == dst.GetShapeSize()) {
        most = least = typeSize == 1 ? copies + block : 0;
    } else if (platform.GetCurNpuArch() != NpuArch::DAV_2201) {
        most = least = 0;
    } else if (src.GetDim(1) != 1) {
        most = least = copies + block;
    } else {
        const int64_t rows = dst.GetDim(0), rowBytes = dst.GetDim(1) * size;
        const int64_t padded = rowBytes % block == 0 ? 0 : roundUp(rowBytes, block);
        least = copies + block / size * (block + padded);
        most = copies + roundUp(rows, 8) * block + rows * padded;
    }
}

}  // namespace AscendC

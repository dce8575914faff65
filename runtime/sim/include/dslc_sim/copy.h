// DataCopy and DataCopyPad in all their forms, and the registers that steer them.
#pragma once

#include "dslc_sim/tensor.h"

namespace AscendC {

enum class PaddingMode : uint8_t { Normal, Compact };
enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct DataCopyParams {
    DataCopyParams() : DataCopyParams(1, 0, 0, 0) {}
    DataCopyParams(uint16_t count, uint16_t length, uint16_t srcGapIn, uint16_t dstGapIn)
        : blockCount(count), blockLen(length), srcStride(srcGapIn), dstStride(dstGapIn)
    {
    }

    uint16_t blockCount;
    uint16_t blockLen;
    union {
        uint16_t srcStride;
        uint16_t srcGap;
    };
    union {
        uint16_t dstStride;
        uint16_t dstGap;
    };
};

struct DataCopyExtParams {
    using Gap = std::conditional_t<dslc_sim::k950, int64_t, uint32_t>;

    DataCopyExtParams() = default;
    DataCopyExtParams(uint16_t count, uint32_t length, Gap srcGap, Gap dstGap, uint32_t reserved)
        : blockCount(count), blockLen(length), srcStride(srcGap), dstStride(dstGap), rsv(reserved)
    {
    }

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    Gap srcStride = 0;
    Gap dstStride = 0;
    uint32_t rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() = default;
    DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value)
    {
    }

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue = T();
};

// Its padding value is the element's bit pattern.
struct DataCopyPadParams {
    DataCopyPadParams() = default;
    DataCopyPadParams(bool pad, uint8_t left, uint8_t right, uint64_t value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value)
    {
    }

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    uint64_t paddingValue = 0;
};

struct LoopModeParams {
    LoopModeParams() = default;
    LoopModeParams(uint32_t size1, uint32_t size2, uint64_t src1, uint64_t dst1, uint64_t src2, uint64_t dst2)
        : loop1Size(size1),
          loop2Size(size2),
          loop1SrcStride(src1),
          loop1DstStride(dst1),
          loop2SrcStride(src2),
          loop2DstStride(dst2)
    {
    }

    uint32_t loop1Size = 0;
    uint32_t loop2Size = 0;
    uint64_t loop1SrcStride = 0;
    uint64_t loop1DstStride = 0;
    uint64_t loop2SrcStride = 0;
    uint64_t loop2DstStride = 0;
};

struct SliceInfo {
    SliceInfo() = default;
    SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t burst, uint32_t size = 0)
        : startIndex(start), endIndex(end), stride(gap), burstLen(burst), shapeValue(size)
    {
    }

    uint32_t startIndex = 0;
    uint32_t endIndex = dslc_sim::kBlockBytes - 1;
    uint32_t stride = 0;
    uint32_t burstLen = dslc_sim::kBlockBytes;
    uint32_t shapeValue = 0;
};

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;

    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};
constexpr NdDmaConfig kDefaultNdDmaConfig = {};

template <uint8_t dims>
struct NdDmaLoopInfo {
    static_assert(dims >= 1 && dims <= 5, "an NDDMA copy has 1 to 5 dimensions");

    uint64_t loopSrcStride[dims] = {};
    uint32_t loopDstStride[dims] = {};
    uint32_t loopSize[dims] = {};
    uint8_t loopLpSize[dims] = {};
    uint8_t loopRpSize[dims] = {};
};

template <typename T, uint8_t dims>
struct NdDmaParams {
    NdDmaLoopInfo<dims> loopInfo;
    T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
template <uint8_t dims>
using MultiCopyLoopInfo = NdDmaLoopInfo<dims>;
template <typename T, uint8_t dims>
using MultiCopyParams = NdDmaParams<T, dims>;

}  // namespace AscendC

namespace dslc_sim {

// DataCopyPad's parameters, in its own units, whichever struct gave them.
struct Bursts {
    int64_t count;
    int64_t bytes;
    int64_t srcGap;
    int64_t dstGap;
    uint32_t elementBytes;
    bool compact;
};

struct SlicedTensor {
    const AscendC::SliceInfo* slices;
    AscendC::ShapeInfo shape;
};

struct NdAxis {
    uint64_t srcStride;
    uint32_t dstStride;
    uint32_t size;
    uint32_t left;
    uint32_t right;
};

enum class AtomicOp : uint8_t { NONE, ADD, MAX, MIN };
enum class AtomicType : uint8_t { I8, I16, I32, F16, BF16, F32 };

AscendC::DataCopyParams CountAsBlocks(uint64_t count, uint32_t elementBits, Site site);
void CopyBlocks(const UbView& dst, const GmView& src, const AscendC::DataCopyParams& params, uint32_t width, Site site);
void CopyBlocks(const GmView& dst, const UbView& src, const AscendC::DataCopyParams& params, uint32_t width, Site site);
void CopyBlocks(const UbView& dst, const UbView& src, const AscendC::DataCopyParams& params, uint32_t width, Site site);
void LoadPadded(const UbView& dst, const GmView& src, const Bursts& bursts, const AscendC::DataCopyPadParams& padding,
                Site site);
void StorePadded(const GmView& dst, const UbView& src, const Bursts& bursts, Site site);
void CopySlices(bool load, const UbView& ub, const SlicedTensor& inUb, const GmView& gm, const SlicedTensor& inGm,
                uint32_t dims, uint32_t width, Site site);
void LoadNd(const UbView& dst, const GmView& src, const NdAxis* axes, uint32_t dims, uint32_t width, bool nearest,
            uint64_t constant, Site site);
void FillGm(const char* name, const GmView& dst, uint64_t count, uint32_t width, uint64_t pattern, Site site);

void SetPadRegister(uint64_t pattern);
void SetLoopMode(AscendC::DataCopyMVType direction, const AscendC::LoopModeParams* params, Site site);
void SetAtomicOp(AtomicOp op, Site site);
void SetAtomicElement(AtomicType type);

template <typename T>
constexpr uint32_t CopiedWidth()
{
    static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8,
                  "a copy moves elements of 1, 2, 4 or 8 bytes");
    return sizeof(T);
}

template <typename T>
uint64_t PatternOf(const T& value)
{
    uint64_t pattern = 0;
    __builtin_memcpy(&pattern, &value, CopiedWidth<T>());
    return pattern;
}

template <typename T, AscendC::PaddingMode mode, typename Params>
Bursts BurstsOf(const Params& params)
{
    constexpr bool compact = mode == AscendC::PaddingMode::Compact;
    static_assert(!compact || kOn950<T>, "DataCopyPad in PaddingMode::Compact exists only on the 950");
    return {params.blockCount, params.blockLen, params.srcStride, params.dstStride, CopiedWidth<T>(), compact};
}

template <typename T>
constexpr AtomicType AtomicTypeOf()
{
    static_assert(kOneOf<T, int8_t, int16_t, int32_t, half, bfloat16_t, float>,
                  "atomic stores take int8_t, int16_t, int32_t, half, bfloat16_t or float");
    return kSame<T, int8_t>    ? AtomicType::I8
           : kSame<T, int16_t> ? AtomicType::I16
           : kSame<T, int32_t> ? AtomicType::I32
           : kSame<T, half>    ? AtomicType::F16
           : kSame<T, float>   ? AtomicType::F32
                               : AtomicType::BF16;
}

}  // namespace dslc_sim

namespace AscendC {

#define DSLC_SIM_DATA_COPY(Dst, Src)                                                                            \
    template <typename T>                                                                                       \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, const DataCopyParams& params, Site site = Site::Here()) \
    {                                                                                                           \
        dslc_sim::CopyBlocks(dst.View(), src.View(), params, dslc_sim::CopiedWidth<T>(), site);                 \
    }                                                                                                           \
    template <typename T>                                                                                       \
    void DataCopy(const Dst<T>& dst, const Src<T>& src, uint32_t count, Site site = Site::Here())               \
    {                                                                                                           \
        DataCopy(dst, src, dslc_sim::CountAsBlocks(count, dslc_sim::kElementBits<T>, site), site);              \
    }
DSLC_SIM_DATA_COPY(LocalTensor, GlobalTensor)
DSLC_SIM_DATA_COPY(GlobalTensor, LocalTensor)
DSLC_SIM_DATA_COPY(LocalTensor, LocalTensor)
#undef DSLC_SIM_DATA_COPY

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dstSlices[],
              const SliceInfo srcSlices[], uint32_t dims = 1, Site site = Site::Here())
{
    dslc_sim::CopySlices(true, dst.View(), {dstSlices, dst.GetShapeInfo()}, src.View(), {srcSlices, src.GetShapeInfo()},
                         dims, dslc_sim::CopiedWidth<T>(), site);
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dstSlices[],
              const SliceInfo srcSlices[], uint32_t dims = 1, Site site = Site::Here())
{
    dslc_sim::CopySlices(false, src.View(), {srcSlices, src.GetShapeInfo()}, dst.View(),
                         {dstSlices, dst.GetShapeInfo()}, dims, dslc_sim::CopiedWidth<T>(), site);
}

template <typename T, uint8_t dims, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dims>& params,
              Site site = Site::Here())
{
    static_assert(dslc_sim::kOn950<T>, "DataCopy with NdDmaParams exists only on the 950");
    const NdDmaLoopInfo<dims>& loops = params.loopInfo;
    dslc_sim::NdAxis axes[dims];
    for (uint8_t i = 0; i < dims; ++i) {
        axes[i] = {loops.loopSrcStride[i], loops.loopDstStride[i], loops.loopSize[i], loops.loopLpSize[i],
                   loops.loopRpSize[i]};
        axes[i].left = config.loopLpSize == NdDmaConfig::unsetPad ? axes[i].left : config.loopLpSize;
        axes[i].right = config.loopRpSize == NdDmaConfig::unsetPad ? axes[i].right : config.loopRpSize;
    }
    dslc_sim::LoadNd(dst.View(), src.View(), axes, dims, dslc_sim::CopiedWidth<T>(), config.isNearestValueMode,
                     dslc_sim::PatternOf(params.constantValue), site);
}

// The NDDMA cache is not simulated, so there is nothing to flush.
template <typename... None>
void NdDmaDci()
{
    static_assert(dslc_sim::kOn950<None...>, "NdDmaDci exists only on the 950");
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& padding, Site site = Site::Here())
{
    dslc_sim::LoadPadded(
        dst.View(), src.View(), dslc_sim::BurstsOf<T, mode>(params),
        {padding.isPad, padding.leftPadding, padding.rightPadding, dslc_sim::PatternOf(padding.paddingValue)}, site);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& padding, Site site = Site::Here())
{
    dslc_sim::LoadPadded(dst.View(), src.View(), dslc_sim::BurstsOf<T, mode>(params), padding, site);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                 Site site = Site::Here())
{
    dslc_sim::StorePadded(dst.View(), src.View(), dslc_sim::BurstsOf<T, mode>(params), site);
}

template <typename T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                 Site site = Site::Here())
{
    dslc_sim::StorePadded(dst.View(), src.View(), dslc_sim::BurstsOf<T, mode>(params), site);
}

template <typename T, TPosition = TPosition::MAX>
void SetPadValue(T value)
{
    dslc_sim::SetPadRegister(dslc_sim::PatternOf(value));
}

template <typename... None>
void SetLoopModePara(const LoopModeParams& params, DataCopyMVType direction, Site site = Site::Here())
{
    static_assert(dslc_sim::kOn950<None...>, "SetLoopModePara exists only on the 950");
    dslc_sim::SetLoopMode(direction, &params, site);
}

template <typename... None>
void ResetLoopModePara(DataCopyMVType direction, Site site = Site::Here())
{
    static_assert(dslc_sim::kOn950<None...>, "ResetLoopModePara exists only on the 950");
    dslc_sim::SetLoopMode(direction, nullptr, site);
}

template <typename T>
void SetAtomicType()
{
    dslc_sim::SetAtomicElement(dslc_sim::AtomicTypeOf<T>());
}

template <typename T>
void SetAtomicAdd(Site site = Site::Here())
{
    SetAtomicType<T>();
    dslc_sim::SetAtomicOp(dslc_sim::AtomicOp::ADD, site);
}

template <typename T>
void SetAtomicMax(Site site = Site::Here())
{
    SetAtomicType<T>();
    dslc_sim::SetAtomicOp(dslc_sim::AtomicOp::MAX, site);
}

template <typename T>
void SetAtomicMin(Site site = Site::Here())
{
    SetAtomicType<T>();
    dslc_sim::SetAtomicOp(dslc_sim::AtomicOp::MIN, site);
}

inline void DisableDmaAtomic(Site site = Site::Here()) { dslc_sim::SetAtomicOp(dslc_sim::AtomicOp::NONE, site); }
inline void SetAtomicNone(Site site = Site::Here()) { DisableDmaAtomic(site); }

template <typename T>
void InitGlobalMemory(GlobalTensor<T>& dst, uint64_t count, T value, Site site = Site::Here())
{
    dslc_sim::FillGm("InitGlobalMemory", dst.View(), count, sizeof(T), dslc_sim::PatternOf(value), site);
}

template <typename T>
void Fill(GlobalTensor<T>& dst, uint64_t count, T value, Site site = Site::Here())
{
    dslc_sim::FillGm("Fill", dst.View(), count, sizeof(T), dslc_sim::PatternOf(value), site);
}

template <typename T>
void InitOutput(GlobalTensor<T> dst, uint32_t count, T value = 0, Site site = Site::Here())
{
    dslc_sim::FillGm("InitOutput", dst.View(), count, sizeof(T), dslc_sim::PatternOf(value), site);
}

}  // namespace AscendC

// What every generated kernel uses: its share of the work, and copies that are exact at any length.
#pragma once

#include "kernel_operator.h"
#include "dslc_layout.h"

namespace dslc {

template <typename T>
using Local = AscendC::LocalTensor<T>;

template <typename T>
using Global = AscendC::GlobalTensor<T>;

// A tile; or if it `isBlock`, one block that stands for every block of a tile.
template <typename T>
struct Source {
    Local<T> tensor;
    bool isBlock = false;
};

constexpr uint32_t kRepeatBytes = 256;
constexpr uint32_t kMaxRepeats = 255;

template <typename T>
__aicore__ inline T Least(T a, T b)
{
    return a < b ? a : b;
}

__aicore__ inline uint32_t RoundUp(uint32_t count, uint32_t unit) { return (count + unit - 1) / unit * unit; }

// Compare works on whole repeats only.
template <typename T>
__aicore__ inline uint32_t WholeRepeats(uint32_t count)
{
    return RoundUp(count, kRepeatBytes / sizeof(T));
}

// A mask has one bit an element; logic on it goes 16 bits at a time.
__aicore__ inline uint32_t MaskWords(uint32_t count) { return (count + 15) / 16; }

// Orders dependent vector instructions. The 950 does that by itself.
__aicore__ inline void VectorBarrier()
{
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 2201
    AscendC::PipeBarrier<PIPE_V>();
#endif
}

// The second pipe of EVENT waits for what the first has been given so far.
template <AscendC::HardEvent EVENT>
__aicore__ inline void Await()
{
    const event_t id = static_cast<event_t>(GetTPipePtr()->FetchEventID(EVENT));
    AscendC::SetFlag<EVENT>(id);
    AscendC::WaitFlag<EVENT>(id);
}

// Walks a range of indices, a tile at a time.
class Tiles {
public:
    // This core's share.
    __aicore__ inline explicit Tiles(const Split& split) : Tiles(split, AscendC::GetBlockIdx() - split.firstCore) {}

    __aicore__ inline Tiles(const Split& split, int64_t core) : period_(split.period), step_(split.step)
    {
        offset_ = (core * split.units + Least<int64_t>(core, split.extra)) * split.unit;
        end_ =
            core + 1 == split.cores ? split.total : offset_ + (split.units + (core < split.extra ? 1 : 0)) * split.unit;
    }

    __aicore__ inline bool More() const { return offset_ < end_; }
    __aicore__ inline void Next() { offset_ += Count(); }
    __aicore__ inline int64_t Offset() const { return offset_; }

    __aicore__ inline uint32_t Count() const
    {
        const int64_t count = Least<int64_t>(step_, end_ - offset_);
        return static_cast<uint32_t>(period_ == 0 ? count : Least<int64_t>(count, period_ - offset_ % period_));
    }

private:
    int64_t offset_;
    int64_t end_;
    int64_t period_;
    uint32_t step_;
};

// One sweep over the data, on the cores that have a share of it. It has all of UB, and gives it back at its end.
template <typename Kernel, typename Data, typename... Addresses>
__aicore__ inline void RunSweep(const Data& tiling, Addresses... addresses)
{
    if (static_cast<uint32_t>(AscendC::GetBlockIdx() - tiling.split.firstCore) < tiling.split.cores) {
        AscendC::TPipe pipe;
        Kernel kernel;
        kernel.Init(addresses..., tiling, pipe);
        kernel.Process();
    }
}

template <typename T>
__aicore__ inline void Load(const Local<T>& dst, const Global<T>& src, uint32_t count)
{
    const AscendC::DataCopyExtParams burst{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    AscendC::DataCopyPad(dst, src, burst, AscendC::DataCopyPadExtParams<T>{});
}

template <typename T>
__aicore__ inline void Store(const Global<T>& dst, const Local<T>& src, uint32_t count)
{
    const AscendC::DataCopyExtParams burst{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    AscendC::DataCopyPad(dst, src, burst);
}

// From UB to UB, in whole blocks, on the vector pipe.
template <typename T>
__aicore__ inline void Move(const Local<T>& dst, const Local<T>& src, uint32_t count)
{
    AscendC::DataCopy(dst, src, RoundUp(count, kBlockBytes / sizeof(T)));
}

// GatherMask's built-in patterns.
enum Pattern : uint8_t { kEven = 1, kOdd, kFirstOfFour, kSecondOfFour, kThirdOfFour, kFourthOfFour, kAll };

// Packs the elements that a built-in pattern picks from the first `count` of `src`.
template <typename T>
__aicore__ inline void GatherMask(const Local<T>& dst, const Local<T>& src, uint8_t pattern, uint32_t count)
{
    uint64_t kept = 0;
    AscendC::GatherMask(dst, src, pattern, true, count, AscendC::GatherMaskParams{1, 1, 8, 0}, kept);
}

#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
using Gap = int64_t;
#else  // A2, and the compiler's host pass, which names no architecture
using Gap = uint32_t;
#endif

}  // namespace dslc

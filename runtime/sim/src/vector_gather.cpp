// Instructions that pick elements: by offset, by pattern, or every other one.
#include "vector_lanes.h"

namespace dslc_sim::vec {
namespace {

// The bytes of a tensor that a set of offsets reaches.
struct Window {
    int64_t first = 0;
    uint64_t bytes = 0;
};

// The byte offsets of Gather, Gatherb and Scatter: one uint32_t a lane, dense whatever the other operands' strides.
class Offsets {
public:
    Offsets(const Call& call, const Lanes& lanes, const UbView& view)
        : call_(call),
          lanes_(lanes),
          view_(view),
          stream_("offsets", lanes, view, 32, 1, lanes.perRepeat * sizeof(uint32_t))
    {
    }

    uint64_t Reach() const { return stream_.Reach(); }

    // Calls visit(repeat, first lane, count) for each run of active lanes. With `whole`, repeats that follow
    // on from each other come as one run.
    template <typename Visitor>
    void EachRun(bool whole, Visitor visit) const
    {
        if (whole && lanes_.AllActive()) {
            return visit(0, 0, lanes_.masked * lanes_.perRepeat + lanes_.tail);
        }
        for (uint64_t repeat = 0; repeat < lanes_.Repeats(); ++repeat) {
            lanes_.EachRun(repeat, [&](Lanes::Run run) { visit(repeat, run.first, run.count); });
        }
    }

    // Adds the offsets, and the part of `indexed` that they reach, to the instruction, and issues it.
    std::optional<Window> Issue(Instruction& instruction, Mode mode, const UbView& indexed, uint32_t base,
                                uint32_t elementBytes) const
    {
        stream_.Declare(instruction, Mode::READ);
        const bool readable = WithinUb(view_, Reach());
        std::optional<UbView> unwritten;
        uint64_t runBytes = 0;
        Extremes extremes;
        if (readable) {
            EachRun(true, [&](uint64_t repeat, uint32_t lane, uint64_t count) {
                const UbView here = view_.Advanced(static_cast<int64_t>(repeat * lanes_.perRepeat + lane) * 4);
                if (!AllWritten(UbShadow(here), count * 4)) {
                    unwritten = here;
                    runBytes = count * 4;
                }
                extremes.Add(reinterpret_cast<const uint32_t*>(UbData(here)), count);
            });
        }
        const Window window{int64_t{base} + extremes.lowest,
                            uint64_t{extremes.highest} - extremes.lowest + elementBytes};
        if (readable && !unwritten) {
            const Bytes bytes{window.bytes, 1, 0, window.first};
            mode == Mode::READ ? instruction.Reads("src", indexed, bytes) : instruction.Writes("dst", indexed, bytes);
            instruction.vector.Add(indexed, mode != Mode::READ);
        }
        if (!dslc_sim::Issue(instruction) || !readable) {
            return std::nullopt;
        }
        if (unwritten) {
            RequireWritten(instruction, "offsets", *unwritten, runBytes);
            return std::nullopt;
        }
        if ((extremes.anyBits | base) % elementBytes != 0) {
            Fail(Kind::MISALIGNED, call_.name, call_.site, "the base and every offset must be multiples of %u bytes",
                 elementBytes);
        }
        if (Is950() && elementBytes <= 2) {
            RequireRange(call_.name, call_.site, "an offset", extremes.highest, 0, (elementBytes << 16) - 1);
        }
        return window;
    }

private:
    struct Extremes {
        uint32_t lowest = UINT32_MAX;
        uint32_t highest = 0;
        uint32_t anyBits = 0;

        void Add(const uint32_t* offsets, uint64_t count)
        {
            constexpr size_t kGroup = 64;  // A fixed length lets -O2 vectorise.
            for (; count >= kGroup; count -= kGroup, offsets += kGroup) {
                Take(offsets, std::integral_constant<size_t, kGroup>());
            }
            Take(offsets, count);
        }

        template <typename Count>
        void Take(const uint32_t* offsets, Count count)
        {
            Extremes local = *this;
            for (size_t i = 0; i < count; ++i) {
                const uint32_t offset = offsets[i];
                local.lowest = offset < local.lowest ? offset : local.lowest;
                local.highest = offset > local.highest ? offset : local.highest;
                local.anyBits |= offset;
            }
            *this = local;
        }
    };

    const Call& call_;
    const Lanes& lanes_;
    const UbView& view_;
    Stream stream_;
};

template <typename T>
void GatherRun(uint8_t* inOrder, uint8_t* scattered, const uint32_t* offsets, uint64_t count)
{
#pragma GCC unroll 4
    for (uint64_t i = 0; i < count; ++i) {
        std::memmove(inOrder + i * sizeof(T), scattered + offsets[i], sizeof(T));
    }
}

template <typename T>
void ScatterRun(uint8_t* inOrder, uint8_t* scattered, const uint32_t* offsets, uint64_t count)
{
    for (uint64_t i = 0; i < count; ++i) {
        std::memmove(scattered + offsets[i], inOrder + i * sizeof(T), sizeof(T));
    }
}

// Gather and Scatter between `dense`, whose lanes are in order, and `indexed`.
void MoveByOffset(const Call& call, const Extent& extent, const Operand& dense, const UbView& indexed,
                  const UbView& offsetTensor, uint32_t base, bool gathers)
{
    const uint32_t size = BitsOf(dense.type) / 8;
    const std::optional<Lanes> lanes = ResolveLanes(call, extent, 8 * size);
    if (!lanes) {
        return;
    }
    Instruction instruction = VectorInstruction(call, lanes->Repeats(), 8 * size);
    const Stream stream(gathers ? "dst" : "src", *lanes, extent, dense);
    stream.Declare(instruction, gathers ? Mode::WRITE : Mode::READ);
    const Offsets offsets(call, *lanes, offsetTensor);
    const std::optional<Window> window =
        offsets.Issue(instruction, gathers ? Mode::READ : Mode::WRITE, indexed, base, size);
    if (!window) {
        return;
    }
    RequireDisjoint(call, *dense.view, stream.Reach(), indexed.Advanced(window->first), window->bytes);

    // The call may overwrite its own offsets; then it works from a copy.
    const auto* table = reinterpret_cast<const uint32_t*>(UbData(offsetTensor));
    std::vector<uint32_t> copy;
    const UbView target = gathers ? *dense.view : indexed.Advanced(window->first);
    if (Overlaps(target, gathers ? stream.Reach() : window->bytes, offsetTensor, offsets.Reach())) {
        copy.assign(table, table + offsets.Reach() / sizeof(uint32_t));
        table = copy.data();
    }
    const bool written = gathers && AllWritten(UbShadow(indexed) + window->first, window->bytes);
    const uint64_t pitch = stream.Pitch();
    const auto move = [&](Plane plane) {
        uint8_t* const inOrder = Base(plane, *dense.view);
        uint8_t* const scattered = Base(plane, indexed) + base;
        offsets.EachRun(pitch == lanes->perRepeat * size, [&](uint64_t repeat, uint32_t lane, uint64_t count) {
            VisitWidth(8 * size, [&](auto zero) {
                (gathers ? GatherRun<decltype(zero)>
                         : ScatterRun<decltype(zero)>)(inOrder + repeat * pitch + lane * size, scattered,
                                                       table + repeat * lanes->perRepeat + lane, count);
            });
        });
    };
    written ? MarkWritten(instruction) : move(Plane::SHADOW);
    move(Plane::DATA);
}

// dst[i] = src[i * period], in groups that are read before they are written, so that dst may be src.
template <typename T, size_t period>
void PickEvery(uint8_t* dst, const uint8_t* src, uint64_t count)
{
    constexpr size_t kGroup = 16 / sizeof(T);
    const auto* from = reinterpret_cast<const T*>(src);
    uint64_t i = 0;
    for (; i + kGroup < count; i += kGroup) {
        T all[kGroup * period];
        T group[kGroup];
        std::memcpy(all, from + i * period, sizeof(all));
        for (size_t j = 0; j < kGroup; ++j) {
            group[j] = all[j * period];
        }
        std::memcpy(dst + i * sizeof(T), group, sizeof(group));
    }
    for (; i < count; ++i) {
        std::memmove(dst + i * sizeof(T), from + i * period, sizeof(T));
    }
}

void PickEvery(uint32_t period, uint32_t size, uint8_t* dst, const uint8_t* src, uint64_t count)
{
    if (period == 1) {
        std::memmove(dst, src, count * size);
        return;
    }
    VisitWidth(8 * size, [&](auto zero) {
        using T = decltype(zero);
        (period == 2 ? PickEvery<T, 2> : PickEvery<T, 4>)(dst, src, count);
    });
}

// GatherMask: each repeat looks at `count` elements, and packs those that the pattern keeps.
class Compaction {
public:
    Compaction(uint32_t size, uint64_t count, const UbView* pattern, uint32_t builtIn,
               const AscendC::GatherMaskParams& params)
        : size_(size),
          count_(count),
          pattern_(pattern),
          params_(params),
          period_(builtIn <= 2   ? 2
                  : builtIn <= 6 ? 4
                                 : 1),
          phase_(builtIn == 7 ? 0 : builtIn - (builtIn <= 2 ? 1 : 3))
    {
    }

    void DeclareSources(Instruction& instruction, const UbView& src) const
    {
        const uint64_t bytes = count_ * size_;
        const uint64_t blockPitch = uint64_t{params_.src0BlockStride} * kBlockBytes;
        if (params_.src0BlockStride == 1) {
            instruction.Reads("src0", src, Repeated(bytes, SourcePitch()));
        }
        for (uint64_t repeat = 0; params_.src0BlockStride != 1 && repeat < params_.repeatTimes; ++repeat) {
            const auto start = static_cast<int64_t>(repeat * SourcePitch());
            const uint64_t blocks = bytes / kBlockBytes;
            instruction.Reads("src0", src, {kBlockBytes, blocks, blockPitch, start});
            instruction.Reads("src0", src,
                              {bytes % kBlockBytes, 1, 0, start + static_cast<int64_t>(blocks * blockPitch)});
        }
        if (pattern_ != nullptr) {
            instruction.Reads("src1Pattern", *pattern_, Repeated(CeilDiv(count_, 8), PatternPitch()));
        }
    }

    bool PatternReadable() const
    {
        return pattern_ == nullptr ||
               WithinUb(*pattern_, (params_.repeatTimes - 1) * PatternPitch() + CeilDiv(count_, 8));
    }

    void RequirePatternWritten(const Instruction& instruction) const
    {
        for (uint64_t repeat = 0; pattern_ != nullptr && repeat < params_.repeatTimes; ++repeat) {
            const UbView bits = pattern_->Advanced(static_cast<int64_t>(repeat * PatternPitch()));
            const bool lastByteMatters = count_ % 8 != 0 && (UbShadow(bits)[count_ / 8] & ((1 << count_ % 8) - 1)) != 0;
            RequireWritten(instruction, "src1Pattern", bits, count_ / 8 + lastByteMatters);
        }
    }

    // The offset in the source of each element that is kept, unless a built-in pattern walks dense blocks.
    void Choose()
    {
        for (uint64_t repeat = 0; !Regular() && repeat < params_.repeatTimes; ++repeat) {
            const uint8_t* bits = pattern_ == nullptr ? nullptr : UbData(*pattern_) + repeat * PatternPitch();
            for (uint64_t i = 0; i < count_ && chosen_.size() <= CurrentChip().ubBytes; ++i) {
                if (bits != nullptr ? (bits[i / 8] >> i % 8 & 1) != 0 : i % period_ == phase_) {
                    const uint64_t at = i * size_;
                    chosen_.push_back(repeat * SourcePitch() +
                                      at / kBlockBytes * params_.src0BlockStride * kBlockBytes + at % kBlockBytes);
                }
            }
        }
    }

    uint64_t Kept() const { return Regular() ? KeptPerRepeat() * params_.repeatTimes : chosen_.size(); }

    void Move(uint8_t* dst, const uint8_t* src) const
    {
        for (uint64_t repeat = 0; Regular() && repeat < params_.repeatTimes; ++repeat) {
            PickEvery(period_, size_, dst + repeat * KeptPerRepeat() * size_,
                      src + repeat * SourcePitch() + phase_ * size_, KeptPerRepeat());
        }
        VisitWidth(8 * size_, [&](auto zero) {
            for (size_t i = 0; i < chosen_.size(); ++i) {
                std::memmove(dst + i * sizeof(zero), src + chosen_[i], sizeof(zero));
            }
        });
    }

private:
    bool Regular() const { return pattern_ == nullptr && params_.src0BlockStride == 1; }
    uint64_t KeptPerRepeat() const { return (count_ + period_ - 1 - phase_) / period_; }
    uint64_t SourcePitch() const { return uint64_t{params_.src0RepeatStride} * kBlockBytes; }
    uint64_t PatternPitch() const { return uint64_t{params_.src1RepeatStride} * kBlockBytes; }

    Bytes Repeated(uint64_t run, uint64_t pitch) const
    {
        return pitch <= run ? Bytes{(params_.repeatTimes - 1) * pitch + run} : Bytes{run, params_.repeatTimes, pitch};
    }

    uint32_t size_;
    uint64_t count_;
    const UbView* pattern_;
    const AscendC::GatherMaskParams& params_;
    uint32_t period_;
    uint32_t phase_;
    std::vector<uint64_t> chosen_;
};

}  // namespace

void Gather(const Call& call, const Extent& extent, const Operand& dst, const UbView& src, const UbView& offsets,
            uint32_t base)
{
    const uint64_t perRepeat = 8 * kRepeatBytes / BitsOf(dst.type);
    if (Is950() || extent.form != Extent::Form::COUNT) {
        return MoveByOffset(call, extent, dst, src, offsets, base, true);
    }
    if (BitsOf(dst.type) == 8) {
        return Fail(Kind::RANGE, call.name, call.site, "A2 gathers no 8-bit elements, and the call does nothing");
    }
    // A2's count form is the repeat form in disguise: it keeps its repeats in eight bits, and ignores counter mode.
    const uint64_t repeats = extent.low / perRepeat;
    const uint64_t tail = extent.low % perRepeat;
    if (TheRegisters().counterMode) {
        return Fail(Kind::STATE, call.name, call.site, "on A2 its count form does not work in counter mask mode");
    }
    if (repeats <= UINT8_MAX) {
        MoveByOffset(call, extent, dst, src, offsets, base, true);
        return tail != 0 ? SetMaskLength(static_cast<int64_t>(tail), call.site) : void();
    }
    Fail(Kind::RANGE, call.name, call.site,
         "count is %llu, which is %llu repeats; A2 keeps them in eight bits, and gathers only %llu",
         static_cast<unsigned long long>(extent.low), static_cast<unsigned long long>(repeats),
         static_cast<unsigned long long>(repeats % 256));
    const auto done = static_cast<int64_t>(repeats * perRepeat);
    const UbView rest = dst.view->Advanced(done * BitsOf(dst.type) / 8);
    Gather(call, {extent.form, true, repeats % 256 * perRepeat, 0, 1}, dst, src, offsets, base);
    Gather(call, {extent.form, true, tail, 0, 1}, {dst.form, dst.type, 1, 8, &rest}, src, offsets.Advanced(done * 4),
           base);
}

void Scatter(const Call& call, const Extent& extent, const UbView& dst, const Operand& src, const UbView& offsets,
             uint32_t base)
{
    MoveByOffset(call, extent, src, dst, offsets, base, false);
}

void GatherBlocks(const Call& call, uint32_t repeats, const Operand& dst, const UbView& src, const UbView& offsets)
{
    if (!HasWork(call, repeats)) {
        return;
    }
    const Lanes blocks = Lanes::Leading(8, repeats, 8);
    const uint32_t blockStride = std::max(dst.blockStride, 1u);
    Stream to("dst", blocks, *dst.view, 8 * kBlockBytes, blockStride, uint64_t{dst.repeatStride} * kBlockBytes);
    Instruction instruction = VectorInstruction(call, repeats, BitsOf(dst.type));
    to.Declare(instruction, Mode::WRITE);
    const std::optional<Window> window =
        Offsets(call, blocks, offsets).Issue(instruction, Mode::READ, src, 0, kBlockBytes);
    if (!window) {
        return;
    }
    RequireDisjoint(call, *dst.view, to.Reach(), src.Advanced(window->first), window->bytes);
    const auto* first = reinterpret_cast<const uint32_t*>(UbData(offsets));
    const std::vector<uint32_t> offset(first, first + 8 * repeats);
    for (const Plane plane : kPlanes) {
        blocks.EachBatch([&](const Batch& batch) {
            for (uint32_t i = 0; i < batch.count; ++i) {
                std::memmove(to.Target(plane, batch) + i * kBlockBytes, Base(plane, src) + offset[8 * batch.first + i],
                             kBlockBytes);
            }
            to.Commit(plane, batch);
        });
    }
}

uint64_t GatherMask(const Call& call, Type type, const UbView& dst, const UbView& src, const UbView* pattern,
                    uint32_t builtIn, bool counterMode, uint32_t count, const AscendC::GatherMaskParams& params)
{
    const uint32_t size = BitsOf(type) / 8;
    SetCounterMode(false, call.site);
    if (!Is950()) {
        SetMaskBits(0, count);
    }
    if ((pattern == nullptr && !RequireRange(call.name, call.site, "src1Pattern", builtIn, 1, 7)) ||
        (counterMode && !RequireRange(call.name, call.site, "mask", count, 1,
                                      kMostCounted / std::max<int64_t>(params.repeatTimes, 1))) ||
        !HasWork(call, params.repeatTimes)) {
        return 0;
    }
    const uint64_t perRepeat = counterMode ? count : kRepeatBytes / size;
    Compaction compaction(size, perRepeat, pattern, builtIn, params);
    Instruction instruction =
        VectorInstruction(call, params.repeatTimes * CeilDiv(perRepeat * size, kRepeatBytes), BitsOf(type));
    compaction.DeclareSources(instruction, src);
    const bool readable = compaction.PatternReadable();
    if (readable) {
        compaction.Choose();
    }
    instruction.Writes("dst", dst, {compaction.Kept() * size});
    instruction.vector.Add(dst, true);
    instruction.vector.Add(src, false, params.src0BlockStride, params.src0RepeatStride);
    if (!Issue(instruction) || !readable) {
        return 0;
    }
    compaction.RequirePatternWritten(instruction);
    if (dst.address > src.address) {  // Packing towards the front overtakes nothing that is still to be read.
        const uint64_t reach =
            (params.repeatTimes - 1u) * uint64_t{params.src0RepeatStride} * kBlockBytes + perRepeat * size;
        RequireDisjoint(call, dst, compaction.Kept() * size, src, reach);
    }
    SourcesWritten(instruction) ? MarkWritten(instruction) : compaction.Move(UbShadow(dst), UbShadow(src));
    compaction.Move(UbData(dst), UbData(src));
    return compaction.Kept();
}

void Interleave(const Call& call, bool apart, Type type, const UbView& dst0, const UbView& dst1, const UbView& src0,
                const UbView* src1, int64_t count)
{
    if (!RequireRange(call.name, call.site, "count", count, 1, INT32_MAX)) {
        return;
    }
    if (count % 2 != 0) {
        return Fail(Kind::RANGE, call.name, call.site, "count is %lld, but must be even",
                    static_cast<long long>(count));
    }
    const uint32_t size = BitsOf(type) / 8;
    const auto pairs = static_cast<uint64_t>(count) / 2;
    const uint64_t dstBytes = (src1 != nullptr ? 2 : 1) * pairs * size;
    DenseInstruction instruction(call, type);
    instruction.Writes("dst0", dst0, dstBytes).Writes("dst1", dst1, dstBytes).Reads("src0", src0, 2 * pairs * size);
    if (src1 != nullptr) {
        instruction.Reads("src1", *src1, 2 * pairs * size);
    }
    if (!instruction.Issue()) {
        return;
    }
    for (const Plane plane : kPlanes) {
        uint8_t* const to[] = {Base(plane, dst0), Base(plane, dst1)};
        const uint8_t* const from[] = {Base(plane, src0), src1 != nullptr ? Base(plane, *src1) : nullptr};
        for (uint32_t part = 0; part < 2 && from[part] != nullptr; ++part) {
            for (uint32_t parity = 0; parity < 2; ++parity) {
                if (apart) {
                    PickEvery(2, size, to[parity] + part * pairs * size, from[part] + parity * size, pairs);
                    continue;
                }
                VisitWidth(8 * size, [&](auto zero) {
                    using T = decltype(zero);
                    T* const woven = reinterpret_cast<T*>(to[part]) + parity;
                    const T* const strand = reinterpret_cast<const T*>(from[parity]) + part * pairs;
                    for (uint64_t i = 0; i < pairs; ++i) {
                        woven[2 * i] = strand[i];
                    }
                });
            }
        }
    }
}

}  // namespace dslc_sim::vec

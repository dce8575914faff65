// Copies between GM and UB, and within UB.
#include <algorithm>
#include <cinttypes>
#include <cstring>

#include "core.h"
#include "device.h"

namespace dslc_sim {
namespace {

using AscendC::DataCopyMVType;
using AscendC::DataCopyParams;

constexpr int64_t kMostBursts = 4095;
constexpr int64_t Below(int bits) { return (int64_t{1} << bits) - 1; }

// A copy between GM and UB, in bytes, with its pitches from start to start.
struct Transfer {
    const char* name;
    uint64_t count;
    uint64_t bytes;
    uint64_t gmPitch;
    uint64_t ubPitch;
    uint32_t gmAlignment;
};

// What a load puts in UB around its bursts.
struct Filler {
    enum class Source : uint8_t { VALUE, FIRST_ELEMENT, GARBAGE };

    Source source = Source::GARBAGE;
    uint64_t value = 0;
    uint32_t width = 1;
    uint64_t left = 0;
    uint64_t slot = 0;  // All that a burst occupies; in Compact mode, all that the bursts occupy together.
    bool compact = false;
};

// Where each pass of loop mode starts. There is one pass when it is off.
struct Pass {
    int64_t gm;
    int64_t ub;
};

std::vector<Pass> Passes(DataCopyMVType direction, const char* name, Site site)
{
    const DmaRegisters& dma = CurrentCore().dma;
    if (!dma.looping[static_cast<int>(direction)]) {
        return {{0, 0}};
    }
    const AscendC::LoopModeParams& loops = dma.loops[static_cast<int>(direction)];
    std::vector<Pass> passes;
    if (RequireRange(name, site, "the number of passes in loop mode", int64_t{loops.loop1Size} * loops.loop2Size, 0,
                     Below(20))) {
        for (uint64_t outer = 0; outer < loops.loop2Size; ++outer) {
            for (uint64_t inner = 0; inner < loops.loop1Size; ++inner) {
                const auto src = static_cast<int64_t>(outer * loops.loop2SrcStride + inner * loops.loop1SrcStride);
                const auto dst = static_cast<int64_t>(outer * loops.loop2DstStride + inner * loops.loop1DstStride);
                passes.push_back(direction == DataCopyMVType::OUT_TO_UB ? Pass{src, dst} : Pass{dst, src});
            }
        }
    }
    return passes;
}

// Loop mode wants both ends on a block boundary.
uint32_t GmAlignment(DataCopyMVType direction, const Transfer& transfer)
{
    return CurrentCore().dma.looping[static_cast<int>(direction)] ? kBlockBytes : transfer.gmAlignment;
}

template <size_t bytes>
void MoveFixed(uint8_t* dst, uint64_t dstPitch, const uint8_t* src, uint64_t srcPitch, uint64_t count)
{
    for (; count > 0; --count, dst += dstPitch, src += srcPitch) {
        std::memmove(dst, src, bytes);
    }
}

void Move(uint8_t* dst, uint64_t dstPitch, const uint8_t* src, uint64_t srcPitch, uint64_t count, uint64_t bytes)
{
    if (dstPitch == bytes && srcPitch == bytes) {
        std::memmove(dst, src, count * bytes);
        return;
    }
    switch (bytes) {
        case 1:
            return MoveFixed<1>(dst, dstPitch, src, srcPitch, count);
        case 2:
            return MoveFixed<2>(dst, dstPitch, src, srcPitch, count);
        case 4:
            return MoveFixed<4>(dst, dstPitch, src, srcPitch, count);
        case 8:
            return MoveFixed<8>(dst, dstPitch, src, srcPitch, count);
        case kBlockBytes:
            return MoveFixed<kBlockBytes>(dst, dstPitch, src, srcPitch, count);
        default:
            for (; count > 0; --count, dst += dstPitch, src += srcPitch) {
                std::memmove(dst, src, bytes);
            }
    }
}

// Eight bytes of elements that are all the one in the low `width` bytes.
uint64_t Repeated(uint64_t element, uint32_t width)
{
    return width == 8 ? element : (element & Below(8 * width)) * (~uint64_t{0} / Below(8 * width));
}

uint64_t ElementAt(const uint8_t* data, uint32_t width)
{
    uint64_t element = 0;
    MoveFixed<1>(reinterpret_cast<uint8_t*>(&element), 1, data, 1, width);
    return element;
}

void FillBlock(uint8_t* block, uint64_t word)
{
    const uint64_t words[] = {word, word, word, word};
    std::memcpy(block, words, kBlockBytes);
}

// The common strided load: each burst is one element, which then fills its whole block.
template <typename Element>
void SpreadElements(uint8_t* dst, const uint8_t* src, const Transfer& transfer)
{
    for (uint64_t burst = 0; burst < transfer.count; ++burst, dst += transfer.ubPitch, src += transfer.gmPitch) {
        Element element;
        std::memcpy(&element, src, sizeof(element));
        FillBlock(dst, Repeated(element, sizeof(element)));
    }
}

// Fills the blocks at both ends of each slot; the bursts then overwrite their part of them.
void FillSlots(uint8_t* dst, const uint8_t* src, const Transfer& transfer, const Filler& filler)
{
    const uint64_t slots = filler.compact ? 1 : transfer.count;
    const uint64_t dataEnd = filler.left + (filler.compact ? transfer.count : 1) * transfer.bytes;
    src += filler.compact ? (transfer.count - 1) * transfer.gmPitch : 0;
    uint64_t word =
        filler.source == Filler::Source::VALUE ? Repeated(filler.value, filler.width) : Repeated(kPoison, 1);
    for (uint64_t slot = 0; slot < slots; ++slot, dst += transfer.ubPitch, src += transfer.gmPitch) {
        if (filler.source == Filler::Source::FIRST_ELEMENT) {
            word = Repeated(ElementAt(src, filler.width), filler.width);
        }
        if (filler.left != 0) {
            FillBlock(dst, word);
        }
        for (uint64_t block = dataEnd / kBlockBytes * kBlockBytes; block < filler.slot; block += kBlockBytes) {
            FillBlock(dst + block, word);
        }
    }
}

void LoadPass(uint8_t* dst, const uint8_t* src, const Transfer& transfer, const Filler& filler)
{
    if (filler.source == Filler::Source::FIRST_ELEMENT && !filler.compact && transfer.bytes == filler.width) {
        switch (filler.width) {
            case 1:
                return SpreadElements<uint8_t>(dst, src, transfer);
            case 2:
                return SpreadElements<uint16_t>(dst, src, transfer);
            case 4:
                return SpreadElements<uint32_t>(dst, src, transfer);
            default:
                return SpreadElements<uint64_t>(dst, src, transfer);
        }
    }
    if (filler.slot != (filler.compact ? transfer.count : 1) * transfer.bytes) {
        FillSlots(dst, src, transfer, filler);
    }
    Move(dst + filler.left, transfer.ubPitch, src, transfer.gmPitch, transfer.count, transfer.bytes);
}

// Only a value that the kernel chose counts as written. The copies of a first element spoil a sum as garbage does.
void MarkPass(uint8_t* shadow, const Transfer& transfer, const Filler& filler)
{
    const uint64_t data = (filler.compact ? transfer.count : 1) * transfer.bytes;
    const uint8_t around = filler.source == Filler::Source::VALUE ? 0 : kUnwritten;
    std::memset(shadow, around, filler.left);
    std::memset(shadow + filler.left, 0, data);
    std::memset(shadow + filler.left + data, around, filler.slot - filler.left - data);
    if (!filler.compact) {
        Move(shadow + transfer.ubPitch, transfer.ubPitch, shadow, 0, transfer.count - 1, filler.slot);
    }
}

void Load(const UbView& dst, const GmView& src, const Transfer& transfer, const Filler& filler, Site site)
{
    const std::vector<Pass> passes = Passes(DataCopyMVType::OUT_TO_UB, transfer.name, site);
    Instruction op(Pipe::MTE2, transfer.name, site);
    for (const Pass& pass : passes) {
        op.Touches("src", Mode::READ, src, {transfer.bytes, transfer.count, transfer.gmPitch, pass.gm},
                   GmAlignment(DataCopyMVType::OUT_TO_UB, transfer));
        op.Writes("dst", dst, {filler.slot, filler.compact ? 1 : transfer.count, transfer.ubPitch, pass.ub});
    }
    op.dma = {transfer.count * passes.size(), transfer.bytes};
    if (!Issue(op)) {
        return;
    }
    const bool isPadded = filler.slot != (filler.compact ? transfer.count : 1) * transfer.bytes;
    for (const Pass& pass : passes) {
        LoadPass(UbData(dst) + pass.ub, LocateToRead(src.Advanced(pass.gm).address), transfer, filler);
        if (isPadded) {
            MarkPass(UbShadow(dst) + pass.ub, transfer, filler);
        }
    }
    if (!isPadded) {
        MarkWritten(op);
    }
}

template <typename T, typename Wide>
void Accumulate(AtomicOp op, uint8_t* dst, const uint8_t* src, uint64_t bytes)
{
    for (uint64_t at = 0; at + sizeof(T) <= bytes; at += sizeof(T)) {
        T stored;
        T given;
        std::memcpy(&stored, dst + at, sizeof(T));
        std::memcpy(&given, src + at, sizeof(T));
        const Wide a = stored;
        const Wide b = given;
        const bool replace = b != b || (op == AtomicOp::MAX ? a < b : b < a);
        const T result = op == AtomicOp::ADD ? static_cast<T>(a + b) : replace ? given : stored;
        std::memcpy(dst + at, &result, sizeof(T));
    }
}

void StoreAtomically(uint8_t* dst, const uint8_t* src, uint64_t bytes)
{
    static constexpr void (*kByType[])(AtomicOp, uint8_t*, const uint8_t*, uint64_t) = {
        Accumulate<int8_t, int64_t>, Accumulate<int16_t, int64_t>,  Accumulate<int32_t, int64_t>,
        Accumulate<half, float>,     Accumulate<bfloat16_t, float>, Accumulate<float, float>};
    const DmaRegisters& dma = CurrentCore().dma;
    kByType[static_cast<int>(dma.atomicType)](dma.atomicOp, dst, src, bytes);
}

Mode StoreMode() { return CurrentCore().dma.atomicOp == AtomicOp::NONE ? Mode::WRITE : Mode::ATOMIC; }

void Store(const GmView& dst, const UbView& src, const Transfer& transfer, Site site)
{
    const std::vector<Pass> passes = Passes(DataCopyMVType::UB_TO_OUT, transfer.name, site);
    const Mode mode = StoreMode();
    Instruction op(Pipe::MTE3, transfer.name, site);
    for (const Pass& pass : passes) {
        op.Reads("src", src, {transfer.bytes, transfer.count, transfer.ubPitch, pass.ub});
        op.Touches("dst", mode, dst, {transfer.bytes, transfer.count, transfer.gmPitch, pass.gm},
                   GmAlignment(DataCopyMVType::UB_TO_OUT, transfer));
    }
    op.dma = {transfer.count * passes.size(), transfer.bytes};
    if (!Issue(op)) {
        return;
    }
    for (const Pass& pass : passes) {
        uint8_t* to = LocateToWrite(dst.Advanced(pass.gm).address);
        const uint8_t* from = UbData(src) + pass.ub;
        if (mode == Mode::WRITE) {
            Move(to, transfer.gmPitch, from, transfer.ubPitch, transfer.count, transfer.bytes);
        }
        for (uint64_t burst = 0; mode == Mode::ATOMIC && burst < transfer.count; ++burst) {
            StoreAtomically(to + burst * transfer.gmPitch, from + burst * transfer.ubPitch, transfer.bytes);
        }
    }
}

uint64_t Pitch(uint64_t lengthBlocks, uint64_t gapBlocks) { return (lengthBlocks + gapBlocks) * kBlockBytes; }

// Each says whether there is anything to copy.
bool CheckBlocks(const DataCopyParams& params, Site site)
{
    RequireRange("DataCopy", site, "blockCount", params.blockCount, 0, kMostBursts);
    return params.blockCount != 0 && params.blockLen != 0;
}

bool CheckBursts(const Bursts& bursts, bool load, Site site)
{
    const char* name = "DataCopyPad";
    RequireRange(name, site, "blockCount", bursts.count, 0, kMostBursts);
    RequireRange(name, site, "blockLen", bursts.bytes, 0, Below(21));
    if (bursts.bytes % bursts.elementBytes != 0) {
        Fail(Kind::RANGE, name, site, "blockLen is %" PRId64 " bytes, which is no whole number of %u-byte elements",
             bursts.bytes, bursts.elementBytes);
    }
    const char* gmGap = load ? "srcStride" : "dstStride";
    const char* ubGap = load ? "dstStride" : "srcStride";
    if (Is950() &&
        !(RequireRange(name, site, gmGap, load ? bursts.srcGap : bursts.dstGap, load ? -bursts.bytes : 0, Below(40)) &&
          (bursts.compact || RequireRange(name, site, ubGap, load ? bursts.dstGap : bursts.srcGap, 0, Below(16))))) {
        return false;
    }
    return bursts.count != 0 && bursts.bytes != 0;
}

void RequireZeroIfWide(const char* name, const char* parameter, uint64_t value, uint32_t width, Site site)
{
    if (width == 8 && value != 0) {
        Fail(Kind::RANGE, name, site, "%s must be 0 for 64-bit elements", parameter);
    }
}

Filler FillerOf(const Bursts& bursts, const AscendC::DataCopyPadParams& padding, Site site)
{
    const uint32_t width = bursts.elementBytes;
    const uint64_t left = bursts.compact ? 0 : uint64_t{padding.leftPadding} * width;
    const uint64_t right = bursts.compact ? 0 : uint64_t{padding.rightPadding} * width;
    RequireRange("DataCopyPad", site, "leftPadding in bytes", static_cast<int64_t>(left), 0, kBlockBytes);
    RequireRange("DataCopyPad", site, "rightPadding in bytes", static_cast<int64_t>(right), 0, kBlockBytes);
    RequireZeroIfWide("DataCopyPad", "paddingValue", padding.paddingValue, width, site);

    DmaRegisters& dma = CurrentCore().dma;
    if (padding.isPad) {
        dma.padValue = padding.paddingValue;
    }
    // Without pads A2 repeats the first element whatever isPad says. The 950 heeds it, as the vendor's samples expect.
    const bool repeats = left + right == 0 && !(Is950() && padding.isPad);
    const Filler::Source source = repeats                            ? Filler::Source::FIRST_ELEMENT
                                  : padding.isPad || dma.hasPadValue ? Filler::Source::VALUE
                                                                     : Filler::Source::GARBAGE;
    const auto data = static_cast<uint64_t>(bursts.bytes * (bursts.compact ? bursts.count : 1));
    if (repeats && (padding.isPad || dma.hasPadValue) && data % kBlockBytes != 0) {
        dma.padValueIgnored = site;
    }
    return {source, dma.padValue, width, left, WholeBlocks(left + data + right), bursts.compact};
}

// The element offset of each row of a slice, the first of its outer dimensions running fastest.
std::vector<uint64_t> RowOffsets(const SlicedTensor& tensor, uint32_t dims, bool shapeInSlices)
{
    std::vector<uint64_t> offsets = {tensor.slices[0].startIndex};
    uint64_t stride = 1;
    for (uint32_t dim = 1; dim < dims; ++dim) {
        stride *= shapeInSlices ? tensor.slices[dim - 1].shapeValue : tensor.shape.shape[dim - 1];
        const AscendC::SliceInfo& slice = tensor.slices[dim];
        std::vector<uint64_t> grown;
        for (uint64_t at = slice.startIndex; at <= slice.endIndex && grown.size() <= kMostBursts;
             at += 1 + slice.stride) {
            for (const uint64_t offset : offsets) {
                grown.push_back(offset + at * stride);
            }
        }
        offsets.swap(grown);
    }
    return offsets;
}

// Calls `visit(index)` for each index of the outer axes, 1 and up, within `sizes`.
template <typename Visit>
void ForEachRow(const uint64_t* sizes, uint32_t dims, const Visit& visit)
{
    uint64_t index[5] = {};
    for (uint32_t carry = 0; carry < dims;) {
        visit(index);
        for (carry = 1; carry < dims && ++index[carry] == sizes[carry]; ++carry) {
            index[carry] = 0;
        }
    }
}

}  // namespace

DataCopyParams CountAsBlocks(uint64_t count, uint32_t elementBits, Site site)
{
    const uint64_t bytes = count * elementBits / 8;
    if (bytes % kBlockBytes != 0) {
        Fail(Kind::RANGE, "DataCopy", site,
             "%" PRIu64 " elements are %" PRIu64 " bytes, which the chip rounds down to %" PRIu64 "; use DataCopyPad",
             count, bytes, bytes / kBlockBytes * kBlockBytes);
    }
    RequireRange("DataCopy", site, "the length in 32-byte blocks", static_cast<int64_t>(bytes / kBlockBytes), 0,
                 Below(16));
    return {1, static_cast<uint16_t>(bytes / kBlockBytes), 0, 0};
}

void CopyBlocks(const UbView& dst, const GmView& src, const DataCopyParams& params, uint32_t width, Site site)
{
    if (CheckBlocks(params, site)) {
        Filler filler;
        filler.slot = Pitch(params.blockLen, 0);
        Load(dst, src,
             {"DataCopy", params.blockCount, filler.slot, Pitch(params.blockLen, params.srcStride),
              Pitch(params.blockLen, params.dstStride), width},
             filler, site);
    }
}

void CopyBlocks(const GmView& dst, const UbView& src, const DataCopyParams& params, uint32_t width, Site site)
{
    if (CheckBlocks(params, site)) {
        Store(dst, src,
              {"DataCopy", params.blockCount, Pitch(params.blockLen, 0), Pitch(params.blockLen, params.dstStride),
               Pitch(params.blockLen, params.srcStride), width},
              site);
    }
}

void CopyBlocks(const UbView& dst, const UbView& src, const DataCopyParams& params, uint32_t width, Site site)
{
    if (!CheckBlocks(params, site)) {
        return;
    }
    const uint64_t bytes = Pitch(params.blockLen, 0);
    const uint64_t srcPitch = Pitch(params.blockLen, params.srcStride);
    const uint64_t dstPitch = Pitch(params.blockLen, params.dstStride);
    Instruction op(Pipe::V, "DataCopy", site);
    op.Reads("src", src, {bytes, params.blockCount, srcPitch}).Writes("dst", dst, {bytes, params.blockCount, dstPitch});
    op.vector.repeats = uint64_t{params.blockCount} * ((params.blockLen + 7) / 8);
    op.vector.elementBytes = width;
    op.vector.Add(src, false);
    op.vector.Add(dst, true);
    if (Issue(op)) {
        Move(UbData(dst), dstPitch, UbData(src), srcPitch, params.blockCount, bytes);
        Move(UbShadow(dst), dstPitch, UbShadow(src), srcPitch, params.blockCount, bytes);
    }
}

void LoadPadded(const UbView& dst, const GmView& src, const Bursts& bursts, const AscendC::DataCopyPadParams& padding,
                Site site)
{
    const Filler filler = FillerOf(bursts, padding, site);
    if (CheckBursts(bursts, true, site)) {
        const auto bytes = static_cast<uint64_t>(bursts.bytes);
        const uint64_t ubPitch =
            bursts.compact ? bytes : filler.slot + static_cast<uint64_t>(bursts.dstGap) * kBlockBytes;
        Load(dst, src,
             {"DataCopyPad", static_cast<uint64_t>(bursts.count), bytes, bytes + static_cast<uint64_t>(bursts.srcGap),
              ubPitch, 1},
             filler, site);
    }
}

void StorePadded(const GmView& dst, const UbView& src, const Bursts& bursts, Site site)
{
    if (CheckBursts(bursts, false, site)) {
        const auto bytes = static_cast<uint64_t>(bursts.bytes);
        const uint64_t ubPitch =
            bursts.compact ? bytes : WholeBlocks(bytes) + static_cast<uint64_t>(bursts.srcGap) * kBlockBytes;
        Store(dst, src,
              {"DataCopyPad", static_cast<uint64_t>(bursts.count), bytes, bytes + static_cast<uint64_t>(bursts.dstGap),
               ubPitch, 1},
              site);
    }
}

void CopySlices(bool load, const UbView& ub, const SlicedTensor& inUb, const GmView& gm, const SlicedTensor& inGm,
                uint32_t dims, uint32_t width, Site site)
{
    const char* name = "DataCopy";
    const AscendC::SliceInfo& row = (load ? inGm : inUb).slices[0];
    if (!RequireRange(name, site, "dimValue", dims, 1, AscendC::K_MAX_DIM) ||
        !RequireRange(name, site, "burstLen", row.burstLen, 1, Below(16))) {
        return;
    }
    const std::vector<uint64_t> ubRows = RowOffsets(inUb, dims, row.shapeValue != 0);
    const std::vector<uint64_t> gmRows = RowOffsets(inGm, dims, row.shapeValue != 0);
    constexpr int64_t kMostRows = 1536;
    const auto rows = static_cast<int64_t>(gmRows.size());
    if (!RequireRange(name, site, "the number of rows in GM", rows, 0, kMostRows) ||
        !RequireRange(name, site, "the number of rows in UB", static_cast<int64_t>(ubRows.size()), rows, rows)) {
        return;
    }
    Filler filler;
    filler.slot = Pitch(row.burstLen, 0);
    const uint64_t count = (row.endIndex - row.startIndex + 1 + row.stride) / (filler.slot / width + row.stride);
    const uint64_t ubGap = uint64_t{inUb.slices[0].stride} * width / kBlockBytes;
    const Transfer transfer = {
        name, count, filler.slot, filler.slot + uint64_t{inGm.slices[0].stride} * width, Pitch(row.burstLen, ubGap), 1};
    for (size_t index = 0; index < gmRows.size() && count != 0; ++index) {
        const UbView inner = ub.Advanced(static_cast<int64_t>(ubRows[index] * width));
        const GmView outer = gm.Advanced(gmRows[index] * width);
        load ? Load(inner, outer, transfer, filler, site) : Store(outer, inner, transfer, site);
    }
}

void LoadNd(const UbView& dst, const GmView& src, const NdAxis* axes, uint32_t dims, uint32_t width, bool nearest,
            uint64_t constant, Site site)
{
    const char* name = "DataCopy";
    RequireZeroIfWide(name, "constantValue and isNearestValueMode", constant | nearest, width, site);
    uint64_t sizes[5] = {};
    uint64_t padded[5] = {};
    int64_t elements = 1;
    for (uint32_t dim = 0; dim < dims; ++dim) {
        const NdAxis& axis = axes[dim];
        sizes[dim] = axis.size;
        padded[dim] = uint64_t{axis.left} + axis.size + axis.right;
        elements *= static_cast<int64_t>(padded[dim]);
        if (!RequireRange(name, site, "loopSrcStride", static_cast<int64_t>(axis.srcStride), 0, Below(40)) ||
            !RequireRange(name, site, "loopDstStride", axis.dstStride, 0, Below(20)) ||
            !RequireRange(name, site, "loopSize", axis.size, 0, Below(20)) ||
            !RequireRange(name, site, "a padding size", std::max(axis.left, axis.right), 0, Below(8)) ||
            !RequireRange(name, site, "the number of elements", elements, 0, Below(20)) || axis.size == 0) {
            return;
        }
    }
    const auto offset = [&](const uint64_t* index, bool inGm) {
        uint64_t elementOffset = 0;
        for (uint32_t dim = 0; dim < dims; ++dim) {
            elementOffset += index[dim] * (inGm ? axes[dim].srcStride : axes[dim].dstStride);
        }
        return static_cast<int64_t>(elementOffset * width);
    };

    Instruction op(Pipe::MTE2, name, site);
    ForEachRow(sizes, dims, [&](const uint64_t* index) {
        op.Touches("src", Mode::READ, src, {width, sizes[0], axes[0].srcStride * width, offset(index, true)}, width);
    });
    const bool dense = axes[0].srcStride == 1;
    op.dma = {op.accesses.size() * (dense ? 1 : sizes[0]), width * (dense ? sizes[0] : 1)};
    ForEachRow(padded, dims, [&](const uint64_t* index) {
        op.Writes("dst", dst, {width, padded[0], uint64_t{axes[0].dstStride} * width, offset(index, false)});
    });
    if (!Issue(op)) {
        return;
    }
    const uint8_t* const source = LocateToRead(src.address);
    ForEachRow(padded, dims, [&](const uint64_t* row) {
        uint64_t to[5];
        uint64_t from[5];
        std::copy_n(row, 5, to);
        for (; to[0] < padded[0]; ++to[0]) {
            bool pad = false;
            for (uint32_t dim = 0; dim < dims; ++dim) {
                const uint64_t left = axes[dim].left;
                from[dim] = std::clamp(to[dim], left, left + sizes[dim] - 1) - left;
                pad |= from[dim] + left != to[dim];
            }
            const void* element = source + offset(from, true);
            std::memcpy(UbData(dst) + offset(to, false), pad && !nearest ? &constant : element, width);
        }
    });
    MarkWritten(op);
}

// The vendor's fills a stack buffer on V and stores it repeatedly on MTE3, then drains MTE3.
void FillGm(const char* name, const GmView& dst, uint64_t count, uint32_t width, uint64_t pattern, Site site)
{
    if (FreeUb().end == FreeUb().begin) {
        Fail(Kind::UB_OVERFLOW, name, site, "it needs a TPipe with some UB left for its temporary");
    }
    if (!RequireRange(name, site, "the size", static_cast<int64_t>(count), 0, Below(48))) {
        return;
    }
    Order(Pipe::V, Pipe::MTE3, site);
    const Mode mode = StoreMode();
    Instruction op(Pipe::MTE3, name, site);
    op.Touches("dst", mode, dst, {count * width}, width);
    op.dma = {1, count * width};
    if (!Issue(op)) {
        return;
    }
    uint8_t* const target = LocateToWrite(dst.address);
    uint8_t block[kBlockBytes];
    FillBlock(block, Repeated(pattern, width));
    for (uint64_t at = 0; at < count * width; at += kBlockBytes) {
        const uint64_t bytes = std::min<uint64_t>(kBlockBytes, count * width - at);
        mode == Mode::WRITE ? Move(target + at, bytes, block, bytes, 1, bytes)
                            : StoreAtomically(target + at, block, bytes);
    }
    Order(Pipe::MTE3, Pipe::MTE3, site);
}

void SetPadRegister(uint64_t pattern)
{
    CurrentCore().dma.hasPadValue = true;
    CurrentCore().dma.padValue = pattern;
}

void SetLoopMode(DataCopyMVType direction, const AscendC::LoopModeParams* params, Site site)
{
    const bool load = direction == DataCopyMVType::OUT_TO_UB;
    DmaRegisters& dma = CurrentCore().dma;
    SetMode(load ? "loop mode for loads" : "loop mode for stores", params != nullptr, site);
    dma.looping[static_cast<int>(direction)] = params != nullptr;
    if (params == nullptr) {
        return;
    }
    dma.loops[static_cast<int>(direction)] = *params;
    const char* name = "SetLoopModePara";
    RequireRange(name, site, "a loop size", std::max(params->loop1Size, params->loop2Size), 0, Below(21));
    const uint64_t strides[2][2] = {{params->loop1SrcStride, params->loop2SrcStride},
                                    {params->loop1DstStride, params->loop2DstStride}};
    for (int loop = 0; loop < 2; ++loop) {
        const auto inUb = static_cast<int64_t>(strides[load][loop]);
        RequireRange(name, site, "a loop's stride in GM", static_cast<int64_t>(strides[!load][loop]), 0, Below(40));
        RequireRange(name, site, "a loop's stride in UB", inUb, 0, Below(21));
        if (inUb % kBlockBytes != 0) {
            Fail(Kind::MISALIGNED, name, site, "a loop's stride in UB is %" PRId64 " bytes, no multiple of 32", inUb);
        }
    }
}

void SetAtomicOp(AtomicOp op, Site site)
{
    CurrentCore().dma.atomicOp = op;
    SetMode("atomic mode", op != AtomicOp::NONE, site);
}

void SetAtomicElement(AtomicType type) { CurrentCore().dma.atomicType = type; }

}  // namespace dslc_sim

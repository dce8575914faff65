// Instructions that lay elements out anew: progressions, broadcasts and transposes.
#include "vector_lanes.h"

namespace dslc_sim::vec {
namespace {

using AscendC::TransposeType;

// dst[i] = src[source(i)], for the values and their shadow.
template <typename Source>
void Permute(const UbView& dst, const UbView& src, uint32_t size, uint64_t count, Source source)
{
    for (const Plane plane : kPlanes) {
        uint8_t* const to = Base(plane, dst);
        const uint8_t* const start = Base(plane, src);
        std::vector<uint8_t> moved(count * size);
        for (uint64_t i = 0; i < count; ++i) {
            std::memcpy(&moved[i * size], start + source(i) * size, size);
        }
        std::memcpy(to, moved.data(), moved.size());
    }
}

// Fills `count` lanes with first + index(lane) * step, rounded once.
template <typename Index>
void FillLanes(Type type, void* dst, uint32_t count, uint64_t first, uint64_t step, Index index)
{
    const uint32_t size = BitsOf(type) / 8;
    const auto real = [type](uint64_t bits) {
        return type == Type::F16 ? HalfFormat::Widen(static_cast<uint16_t>(bits))
                                 : BitCast<float>(static_cast<uint32_t>(bits));
    };
    for (uint32_t lane = 0; lane < count; ++lane) {
        const float sum = real(first) + static_cast<float>(index(lane)) * real(step);
        const uint64_t value = IsInteger(type)     ? first + index(lane) * step
                               : type == Type::F16 ? half(sum).bits
                                                   : BitCast<uint32_t>(sum);
        std::memcpy(static_cast<uint8_t*>(dst) + lane * size, &value, size);
    }
}

}  // namespace

// One block is counted out; each further block, and then each further repeat, is the one before plus a constant.
void Progression(const Call& call, const Extent& extent, const Operand& dst, const Operand& first, const Operand& step)
{
    const Type type = dst.type;
    const std::optional<Lanes> lanes = ResolveLanes(call, extent, BitsOf(type));
    if (!lanes) {
        return;
    }
    const uint32_t size = BitsOf(type) / 8;
    const uint32_t perBlock = kBlockBytes / size;
    Stream to("dst", *lanes, extent, dst);
    if (!Is950()) {
        const Lanes::Run run = lanes->masked != 0 ? lanes->runs[0] : Lanes::Run{0, static_cast<uint16_t>(lanes->tail)};
        Instruction stores(Pipe::S, call.name, call.site);
        stores.Writes("dst", *dst.view, {run.first == 0 ? std::min<uint32_t>(run.count, perBlock) * size : 0});
        if (!Issue(stores)) {
            return;
        }
        Order(Pipe::S, Pipe::V, call.site);
    }
    Instruction instruction = VectorInstruction(call, lanes->Repeats(), BitsOf(type));
    to.Declare(instruction, Mode::WRITE);
    if (!Issue(instruction)) {
        return;
    }

    alignas(8) uint8_t values[kRepeatBytes];
    alignas(8) uint8_t increment[kRepeatBytes];
    const Modes modes = CurrentModes();
    FillLanes(type, values, perBlock, first.scalar, step.scalar, [](uint32_t lane) { return lane; });
    FillLanes(type, increment, perBlock, 0, step.scalar, [&](uint32_t) { return perBlock; });
    for (uint32_t at = kBlockBytes; at < kRepeatBytes; at += kBlockBytes) {
        Compute(Op::ADD, modes, type, type, values + at, values + at - kBlockBytes, increment, perBlock);
    }
    FillLanes(type, increment, lanes->perRepeat, 0, step.scalar, [&](uint32_t) { return lanes->perRepeat; });
    lanes->EachBatch(
        [&](const Batch& batch) {
            std::memcpy(to.Target(Plane::DATA, batch), values, batch.count * size);
            to.Commit(Plane::DATA, batch);
            Compute(Op::ADD, modes, type, type, values, values, increment, lanes->perRepeat);
        },
        1);
    MarkWritten(instruction);
}

void BroadcastBlocks(const Call& call, uint32_t repeats, const Operand& dst, const UbView& src)
{
    if (!Is950()) {
        SetMaskBits(AscendC::FULL_MASK, AscendC::FULL_MASK);
    }
    if (!HasWork(call, repeats) ||
        !RequireRange(call.name, call.site, "dstBlkStride", dst.blockStride, 1, UINT16_MAX)) {
        return;
    }
    const uint32_t size = BitsOf(dst.type) / 8;
    const Lanes blocks = Lanes::Leading(8, repeats, 8);
    Stream to("dst", blocks, *dst.view, 8 * kBlockBytes, dst.blockStride, uint64_t{dst.repeatStride} * kBlockBytes);
    Instruction instruction = VectorInstruction(call, repeats, BitsOf(dst.type));
    to.Declare(instruction, Mode::WRITE);
    instruction.Reads("src", src, {8 * repeats * size});
    instruction.vector.Add(src, false, 1, 0);
    if (!Issue(instruction)) {
        return;
    }
    RequireDisjoint(call, *dst.view, to.Reach(), src, 8 * repeats * size);
    for (const Plane plane : kPlanes) {
        blocks.EachBatch([&](const Batch& batch) {
            VisitWidth(8 * size, [&](auto zero) {
                using T = decltype(zero);
                constexpr uint32_t kPerBlock = kBlockBytes / sizeof(T);
                T* const filled = reinterpret_cast<T*>(to.Target(plane, batch));
                const T* const elements = reinterpret_cast<const T*>(Base(plane, src)) + 8 * batch.first;
                for (uint32_t i = 0; i < batch.count; ++i) {
                    std::fill_n(filled + i * kPerBlock, kPerBlock, T{elements[i]});
                }
            });
            to.Commit(plane, batch);
        });
    }
}

void Broadcast(const Call& call, Type type, const UbView& dst, const UbView& src, int rank, int axis,
               const uint32_t* dstShape, const uint32_t* srcShape, const UbView* scratch)
{
    for (int i = 0; i < rank; ++i) {
        if (srcShape[i] != dstShape[i] && (i != axis || srcShape[i] != 1)) {
            return Fail(Kind::RANGE, call.name, call.site, "axis %d of the source is %u long and cannot become %u", i,
                        srcShape[i], dstShape[i]);
        }
    }
    const uint32_t size = BitsOf(type) / 8;
    const uint64_t columns = dstShape[rank - 1];
    const uint64_t srcColumns = srcShape[rank - 1];
    const uint64_t rows = rank == 2 ? dstShape[0] : 1;
    const uint64_t srcRows = rank == 2 ? srcShape[0] : 1;
    if (!Is950() && srcRows != rows && columns * size % kBlockBytes != 0) {
        Fail(Kind::RANGE, call.name, call.site, "on A2 a row that is repeated must fill whole blocks of 32 bytes");
    }
    if (HasWork(call, rows * columns) && DenseInstruction(call, type)
                                             .Writes("dst", dst, rows * columns * size)
                                             .Reads("src", src, srcRows * srcColumns * size)
                                             .Scratches(Is950() ? nullptr : scratch, kBlockBytes)
                                             .Issue()) {
        Permute(dst, src, size, rows * columns,
                [&](uint64_t i) { return i / columns % srcRows * srcColumns + i % columns % srcColumns; });
    }
}

void Transpose(const Call& call, Type type, const UbView& dst, const UbView& src, const UbView* scratch,
               const AscendC::TransposeParamsExt& params)
{
    const uint32_t size = BitsOf(type) / 8;
    if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) {
        constexpr uint64_t kSide = 16;
        Instruction instruction = VectorInstruction(call, 2, 16);
        instruction.Writes("dst", dst, {kSide * kBlockBytes}).Reads("src", src, {kSide * kBlockBytes});
        if (RequireRange(call.name, call.site, "the element size", size, 2, 2) && Issue(instruction)) {
            Permute(dst, src, size, kSide * kSide, [](uint64_t i) { return i % kSide * kSide + i / kSide; });
        }
        return;
    }
    const uint64_t channels = params.cSize;
    const uint64_t pixels = uint64_t{params.hSize} * params.wSize;
    const uint64_t count = params.nSize * channels * pixels;
    if (params.transposeType == TransposeType::TRANSPOSE_TYPE_NONE || !HasWork(call, count)) {
        return;
    }
    RequireRange(call.name, call.site, "cSize", params.cSize, 1, 4095);
    RequireRange(call.name, call.site, "hSize * wSize", static_cast<int64_t>(pixels), 1, 4095);
    if (pixels * size % kBlockBytes != 0) {
        Fail(Kind::RANGE, call.name, call.site, "hSize * wSize elements must fill whole blocks of 32 bytes");
    }
    const bool toChannelsLast = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
    const uint64_t tile = (size == 1 ? 32 : 16) * kBlockBytes;
    if (DenseInstruction(call, type)
            .Writes("dst", dst, count * size)
            .Reads("src", src, count * size)
            .Scratches(scratch, (toChannelsLast ? channels + 2 : 2 * channels + 1) * tile)
            .Issue()) {
        const uint64_t rows = toChannelsLast ? channels : pixels;
        const uint64_t image = channels * pixels;
        Permute(dst, src, size, count,
                [&](uint64_t i) { return i / image * image + i % rows * (image / rows) + i % image / rows; });
    }
}

// Element e of the 16 source blocks becomes row e of the destination blocks. 8-bit data moves half a block.
void TransposeBlocks(const Call& call, Type type, const uint64_t* dstList, const uint64_t* srcList,
                     const AscendC::TransDataTo5HDParams& params)
{
    constexpr uint32_t kBlocks = AscendC::NCHW_CONV_ADDR_LIST_SIZE;
    if (params.repeatTimes == 0) {
        return;
    }
    const uint32_t size = BitsOf(type) / 8;
    const uint32_t used = size == 1 ? kBlockBytes / 2 : kBlockBytes;
    const auto pattern = [&](uint32_t stride, bool high) {
        const uint64_t pitch = uint64_t{stride} * kBlockBytes;
        // A single repeat starts one stride on.
        const uint64_t offset = (params.repeatTimes == 1 ? pitch : 0) + (size == 1 && high ? used : 0);
        return Bytes{used, params.repeatTimes, pitch, static_cast<int64_t>(offset)};
    };
    const Bytes written = pattern(params.dstRepStride, params.dstHighHalf);
    const Bytes read = pattern(params.srcRepStride, params.srcHighHalf);
    UbView to[kBlocks];
    UbView from[kBlocks];
    Instruction instruction = VectorInstruction(call, 2 * params.repeatTimes, BitsOf(type));
    for (uint32_t i = 0; i < kBlocks; ++i) {
        instruction.Writes("dstList", to[i] = ViewOfAddress(dstList[i]), written);
        instruction.Reads("srcList", from[i] = ViewOfAddress(srcList[i]), read);
    }
    if (!Issue(instruction)) {
        return;
    }
    for (const Plane plane : kPlanes) {
        for (uint32_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
            uint8_t turned[kBlocks * kBlockBytes];
            for (uint32_t block = 0; block < kBlocks; ++block) {
                const uint8_t* elements = Base(plane, from[block]) + read.offset + repeat * read.pitch;
                for (uint32_t element = 0; element < used / size; ++element) {
                    std::memcpy(turned + (element * kBlocks + block) * size, elements + element * size, size);
                }
            }
            for (uint32_t block = 0; block < kBlocks; ++block) {
                std::memcpy(Base(plane, to[block]) + written.offset + repeat * written.pitch, turned + block * used,
                            used);
            }
        }
    }
}

}  // namespace dslc_sim::vec

// Dense values, and the instructions that make masks or move lanes.
#include "reg/step.h"
#include "vector_lanes.h"

namespace dslc_sim::reg {
namespace {

constexpr uint8_t kOn = 0xFF;

template <uint32_t bytes>
void CopyPieces(uint8_t* to, uint32_t toPitch, const uint8_t* from, uint32_t fromPitch, uint32_t pieces)
{
    for (; pieces > 0; --pieces, to += toPitch, from += fromPitch) {
        std::memcpy(to, from, bytes);
    }
}

void CopyPieces(uint8_t* to, Places toPlaces, const uint8_t* from, Places fromPlaces, uint32_t bytes, uint32_t pieces)
{
    to += toPlaces.first;
    from += fromPlaces.first;
    switch (bytes) {
        case 1:
            return CopyPieces<1>(to, toPlaces.pitch, from, fromPlaces.pitch, pieces);
        case 2:
            return CopyPieces<2>(to, toPlaces.pitch, from, fromPlaces.pitch, pieces);
        case 4:
            return CopyPieces<4>(to, toPlaces.pitch, from, fromPlaces.pitch, pieces);
        default:
            for (uint32_t piece = 0; piece < pieces; ++piece) {
                std::memcpy(to + piece * toPlaces.pitch, from + piece * fromPlaces.pitch, bytes);
            }
    }
}

// Between a dense array and the register `index` of an operand.
void Transfer(const Operand& operand, uint32_t index, uint8_t* dense, uint8_t* plane, bool toDense)
{
    const uint32_t width = WidthOf(operand.type);
    if (operand.registers == 1) {
        std::memcpy(toDense ? dense : plane, toDense ? plane : dense, kRegisterBytes);
    } else if (const uint32_t half = width / 2; toDense) {
        CopyPieces(dense, {index * half, width}, plane, {0, half}, half, kRegisterBytes / half);
    } else {
        CopyPieces(plane, {0, half}, dense, {index * half, width}, half, kRegisterBytes / half);
    }
}

}  // namespace

Register::Register()
{
    std::memset(data, 0xFF, sizeof(data));
    std::memset(doubts, kNeverWritten, sizeof(doubts));
}

Lanes::Lanes(uint32_t widthIn, uint32_t countIn) : width(widthIn), count(countIn) { std::memset(data, 0, kBytes); }

Lanes::Lanes(const Operand& operand) : width(WidthOf(operand.type)), count(LanesOf(operand))
{
    if (operand.form == Operand::Form::SCALAR) {
        const uint64_t ones = width == 1   ? 0x0101010101010101
                              : width == 2 ? 0x0001000100010001
                              : width == 4 ? 0x100000001
                                           : 1;
        std::fill_n(reinterpret_cast<uint64_t*>(data), kBytes / 8, operand.scalar * ones);
    }
    for (uint32_t index = 0; operand.at != nullptr && index < operand.registers; ++index) {
        Register& source = operand.at[index];
        Transfer(operand, index, data, source.data, true);
        if (!source.sure) {
            Transfer(operand, index, Doubts(), source.doubts, true);
        }
    }
    if (operand.form == Operand::Form::FIRST_LANE) {
        Take({width, width}, *this, {0, 0}, width, count - 1);
    }
}

uint64_t Lanes::Bits(uint32_t lane) const
{
    uint64_t bits = 0;
    CopyPieces(reinterpret_cast<uint8_t*>(&bits), {0, 0}, data, {lane * width, 0}, width, 1);
    return bits;
}

Doubt Lanes::DoubtIn(uint32_t first, uint32_t bytes) const
{
    return sure || bytes == 0 ? 0 : *std::max_element(doubts + first, doubts + first + bytes);
}

Doubt* Lanes::Doubts()
{
    if (std::exchange(sure, false)) {
        std::memset(doubts, 0, kBytes);
    }
    return doubts;
}

void Lanes::Spoil(uint32_t lane, Doubt doubt)
{
    for (uint32_t at = lane * width; doubt != 0 && at < (lane + 1) * width; ++at) {
        Doubt& held = Doubts()[at];
        held = std::max(held, doubt);
    }
}

void Lanes::Inherit(const Lanes& source)
{
    for (uint32_t lane = 0; !source.sure && lane < std::min(count, source.count); ++lane) {
        Spoil(lane, source.DoubtOf(lane));
    }
}

void Lanes::Take(Places to, const Lanes& source, Places from, uint32_t bytes, uint32_t pieces)
{
    static constexpr Doubt kNone[kBytes] = {};
    CopyPieces(data, to, source.data, from, bytes, pieces);
    if (!sure || !source.sure) {
        CopyPieces(Doubts(), to, source.sure ? kNone : source.doubts, from, bytes, pieces);
    }
}

void Lanes::Keep(const Mask& mask, const Lanes* others)
{
    static const Lanes kZeros(1, kBytes);
    mask.EachRun(false, count, [&](uint32_t first, uint32_t lanes) {
        Take({first * width, 0}, others != nullptr ? *others : kZeros, {first * width, 0}, lanes * width);
    });
    for (uint32_t lane = 0; !mask.Sure() && lane < count; ++lane) {
        Spoil(lane, mask.DoubtOf(lane));
    }
}

void Lanes::Put(const Operand& operand) const
{
    const bool allSure = sure || AllWritten(doubts, operand.registers * kRegisterBytes);
    for (uint32_t index = 0; index < operand.registers; ++index) {
        Register& target = operand.at[index];
        Transfer(operand, index, const_cast<uint8_t*>(data), target.data, false);
        if (!allSure) {
            Transfer(operand, index, const_cast<Doubt*>(doubts), target.doubts, false);
        }
        target.sure = allSure;
        target.step = 0;
    }
}

// Even a dry launch makes these masks, since they decide what a store touches.
void Enable(const Call& call, Register& mask, uint32_t step, uint32_t lanes, uint32_t every)
{
    Step(call, {Unit::MOVE}, {}).Defines(mask);
    mask.sure = true;
    mask.step = static_cast<uint8_t>(every == 1 ? step : 0);
    mask.leading = static_cast<uint16_t>(std::min(lanes, kRegisterBytes / step) * step);
    std::memset(mask.data, 0, kRegisterBytes);
    for (uint32_t bit = 0, end = mask.leading; bit < end; bit += step * every) {
        mask.data[bit] = kOn;
    }
}

void EnableByBits(const Call& call, Register& mask, uint32_t step, const Register* src, uint32_t offset)
{
    if (!Step(call, {Unit::MOVE, static_cast<uint8_t>(src != nullptr ? 4 : 1)}, {src}).Defines(mask)) {
        return;
    }
    const auto* bits = src != nullptr ? src->data + offset : reinterpret_cast<uint8_t*>(vec::TheRegisters().mask);
    Lanes result(step, kRegisterBytes / step);
    for (uint32_t lane = 0; lane < result.count; ++lane) {
        result.SetBits(lane, (bits[lane / 8] >> lane % 8 & 1) != 0 ? UINT64_MAX : 0);
        result.Spoil(lane, src == nullptr || src->sure ? 0 : src->doubts[offset + lane / 8]);
    }
    result.Put({Operand::Form::REGISTER, Type::U8, 1, &mask});
}

void Zip(const Call& call, bool apart, const Operand& dst0, const Operand& dst1, const Operand& a, const Operand& b)
{
    const Step step(call, {Unit::SHUFFLE, dst0.registers}, {a.at, b.at});
    step.Defines(dst1);
    if (!step.Defines(dst0)) {
        return;
    }
    if (dst0.at == dst1.at) {
        Fail(Kind::RACE, call.name, call.site, "its two destinations are one register");
    }
    const Lanes sources[] = {Lanes(a), Lanes(b)};
    const uint32_t width = sources[0].width;
    const uint32_t half = sources[0].Bytes() / 2;
    for (const uint32_t side : {0, 1}) {
        Lanes result(width, sources[0].count);
        for (const uint32_t source : {0, 1}) {
            const Places to = apart ? Places{source * half, width} : Places{source * width, 2 * width};
            const Places from = apart ? Places{side * width, 2 * width} : Places{side * half, width};
            result.Take(to, sources[source], from, width, result.count / 2);
        }
        result.Put(side == 0 ? dst0 : dst1);
    }
}

// The narrow lanes fill one half of their register, or all of it if the wide ones are a pair.
void Resize(const Call& call, bool upperHalf, const Operand& dst, const Operand& src)
{
    if (!Step(call, {Unit::SHUFFLE}, {src.at}).Defines(dst)) {
        return;
    }
    const Lanes source(src);
    Lanes result(WidthOf(dst.type), LanesOf(dst));
    const uint32_t narrow = std::min(source.width, result.width);
    const uint32_t lanes = std::min(source.count, result.count);
    const Places halves = {upperHalf ? kRegisterBytes - lanes * narrow : 0, narrow};
    if (narrow == result.width) {
        result.Take(halves, source, {0, source.width}, narrow, lanes);
    } else {
        result.Take({0, result.width}, source, halves, narrow, lanes);
        const bool isSigned = src.type == Type::I8 || src.type == Type::I16 || src.type == Type::I32;
        for (uint32_t lane = 0; isSigned && lane < lanes; ++lane) {
            uint8_t* upper = result.data + lane * result.width + narrow;
            std::memset(upper, upper[-1] < 0x80 ? 0 : 0xFF, narrow);
            result.Spoil(lane, result.DoubtOf(lane));
        }
    }
    result.Put(dst);
}

void Permute(const Call& call, const Operand& dst, const Operand& src, const Operand& indices)
{
    if (!Step(call, {Unit::SHUFFLE, 4}, {src.at, indices.at}).Defines(dst)) {
        return;
    }
    const Lanes source(src);
    const Lanes choices(indices);
    Lanes result(source.width, source.count);
    for (uint32_t lane = 0; lane < result.count; ++lane) {
        const auto chosen = static_cast<uint32_t>(choices.Bits(lane) % source.count);
        result.Take({lane * result.width, 0}, source, {chosen * source.width, 0}, source.width);
    }
    result.Inherit(choices);
    result.Put(dst);
}

void Compress(const Call& call, bool forStore, const Operand& dst, const Operand& src, const Register& mask)
{
    const Step step(call, {Unit::SHUFFLE, 5}, {src.at, &mask});
    if (!step.Defines(dst)) {
        return;
    }
    const Lanes source(src);
    const Mask kept(&mask, src);
    Lanes result(source.width, source.count);
    uint32_t count = 0;
    Doubt doubt = 0;
    for (uint32_t lane = 0; lane < source.count; ++lane) {
        doubt = std::max(doubt, kept.DoubtOf(lane));
        if (kept[lane]) {
            result.Take({count * source.width, 0}, source, {lane * source.width, 0}, source.width);
            result.Spoil(count++, doubt);
        }
    }
    for (uint32_t lane = count; lane < result.count; ++lane) {
        result.Spoil(lane, doubt);
    }
    result.Put(dst);
    if (forStore) {
        step.RequireSure(doubt);
        if (std::exchange(BytesToStore(), count * source.width) >= 0) {
            Fail(Kind::STATE, call.name, call.site, "with STORE_REG, it must take turns with StoreUnAlign");
        }
    }
}

void CountEnabled(const Call& call, const Operand& dst, const Register& mask)
{
    if (!Step(call, {Unit::SHUFFLE, 4}, {&mask}).Defines(dst)) {
        return;
    }
    const Mask enabled(&mask, dst);
    Lanes result(WidthOf(dst.type), LanesOf(dst));
    for (uint32_t lane = 1; lane < result.count; ++lane) {
        result.SetBits(lane, result.Bits(lane - 1) + enabled[lane - 1]);
        result.Spoil(lane, std::max(result.DoubtOf(lane - 1), enabled.DoubtOf(lane - 1)));
    }
    result.Put(dst);
}

}  // namespace dslc_sim::reg

// The register instructions that compute, on the arithmetic that the memory-based ones use.
#include "dslc_sim/vector/registers.h"
#include "reg/small_floats.h"
#include "reg/step.h"
#include "routines.h"
#include "vector_lanes.h"

namespace dslc_sim::reg {
namespace {

using AscendC::ReduceType;
using AscendC::RoundMode;
using vec::IsInteger;

constexpr int kGlobalSaturationBit = 60;

bool HasHalves(Type type) { return WidthOf(type) == 8 || type == Type::C32; }
bool IsShift(Op op) { return op == Op::SHIFT_LEFT || op == Op::SHIFT_RIGHT; }
bool IsBitwise(Op op) { return op >= Op::AND && op <= Op::NOT; }

// The cycles are those of the vendor's table of theoretical performance.
Cost CostOf(Op op, Type type, bool emulated)
{
    const bool slow = op == Op::DIV || op >= Op::EXP;
    if (emulated || (op == Op::DIV && (IsInteger(type) || HasHalves(type)))) {
        return {Unit::MULTIPLY, kCyclesOfRoutine};
    }
    if (slow) {
        return {Unit::TRANSCENDENTAL, static_cast<uint8_t>(16 / WidthOf(type))};
    }
    const bool adds = op == Op::ADD || op == Op::SUB || op == Op::ABS_SUB || op == Op::ABS || op == Op::NEG;
    const bool multiplies = op == Op::MUL || op == Op::LEAKY_RELU || vec::ReadsDestination(op);
    const uint8_t cycles = HasHalves(type) ? kCyclesOfHalves : IsInteger(type) && (adds || multiplies) ? 2 : 1;
    return {multiplies ? Unit::MULTIPLY : adds ? Unit::ADD : Unit::MOVE, cycles};
}

// After the first slow instruction, each step waits for the one before. Many quick ones run side by side.
void AddRestOf(Routine routine, const Call& call, Cost slow, const Operand& dst)
{
    constexpr int kDeepest = 16;
    for (int step = 1; step < routine.slow; ++step) {
        Step(call, slow, {dst.at}).Defines(dst);
    }
    for (int left = routine.quick, depth = std::min(left, kDeepest); depth > 0; --depth) {
        const int together = left / depth;
        Step(call, {Unit::MOVE, static_cast<uint8_t>(together)}, {dst.at}).Defines(dst);
        left -= together;
    }
}

// Logic keeps its bytes apart. A sure 0 settles And, and a sure 0xFF settles Or.
void InheritBytes(Op op, Lanes& result, const Lanes& a, const Lanes& b)
{
    const auto settles = [op](const Lanes& side, uint32_t at) {
        return side.DoubtIn(at, 1) == 0 &&
               ((op == Op::AND && side.data[at] == 0) || (op == Op::OR && side.data[at] == 0xFF));
    };
    for (uint32_t at = 0; !(a.sure && b.sure) && at < result.Bytes(); ++at) {
        result.Doubts()[at] = settles(a, at) || settles(b, at) ? 0 : std::max(a.DoubtIn(at, 1), b.DoubtIn(at, 1));
    }
}

// The usual case, which needs no copies: single registers whose leading lanes are enabled and sure.
bool MapInPlace(Formula formula, bool merges, const Operand& dst, const Operand& a, const Operand& b,
                const Register* mask)
{
    const uint32_t width = WidthOf(dst.type);
    if (mask == nullptr || mask->step == 0 || mask->step > width || dst.registers != 1 || dst.type != a.type ||
        a.form != Operand::Form::REGISTER) {
        return false;
    }
    const uint32_t bytes = (mask->leading + width - 1) & ~(width - 1);
    const auto sure = [bytes](const Register* each) {
        return each == nullptr || each->sure || AllWritten(each->doubts, bytes);
    };
    Register& target = *dst.at;
    if (!sure(a.at) || !sure(b.at) || ((merges || vec::ReadsDestination(formula.op)) && !target.sure)) {
        return false;
    }
    const auto compute = [&](const uint8_t* right) {
        vec::Compute(formula, vec::CurrentModes(), dst.type, a.type, target.data, a.at->data, right, bytes / width);
    };
    b.form == Operand::Form::SCALAR ? compute(Lanes(b).data) : compute((b.at != nullptr ? b.at : a.at)->data);
    if (!merges && bytes < kRegisterBytes) {
        std::memset(target.data + bytes, 0, kRegisterBytes - bytes);
    }
    target.sure = true;
    target.step = 0;
    return true;
}

// The types that Cast reaches from `from`.
vec::Types CastTargets(Type from)
{
    using namespace vec;
    switch (from) {
        case Type::I4:
            return kI16 | kF16 | kBF16;
        case Type::I8:
            return kI16 | kI32 | kF16;
        case Type::U8:
            return kU16 | kU32 | kF16;
        case Type::I16:
            return kI4 | kU8 | kInt32s | kFloats;
        case Type::U16:
            return kU8 | kU32;
        case Type::I32:
            return kU8 | kInt16s | kI64 | kF32;
        case Type::U32:
            return kU8 | kInt16s;
        case Type::I64:
            return kI32 | kF32;
        case Type::F16:
            return kI4 | kInt8s | kI16 | kI32 | kBF16 | kF32;
        case Type::BF16:
            return kI32 | kFloats;
        case Type::F32:
            return kI16 | kI32 | kI64 | kF16 | kBF16;
        default:
            return 0;
    }
}

bool CheckConversion(const Call& call, const Conversion& conversion, Type to, Type from, uint32_t slots)
{
    const RoundMode rounding = conversion.rounding;
    const bool rounds = IsInteger(to) ? !IsInteger(from) : WidthOf(to) <= WidthOf(from);
    const bool toHalf = from == Type::F32 && to == Type::F16;
    const bool takesNone = toHalf || (from == Type::F16 && WidthOf(to) == 1) || (IsInteger(from) && slots == 1);
    const bool named = rounding >= RoundMode::CAST_RINT && rounding <= RoundMode::CAST_TRUNC;
    const char* lack = nullptr;
    if ((CastTargets(from) >> static_cast<int>(to) & 1) == 0 && std::strcmp(call.name, "Truncate") != 0) {
        lack = "conversion";
    } else if (rounds && !named && !(rounding == RoundMode::CAST_NONE && takesNone) &&
               !(rounding == RoundMode::CAST_ODD && toHalf)) {
        lack = "such RoundMode";
    } else if (slots > 1 && static_cast<uint32_t>(conversion.slot) >= slots) {
        lack = "such RegLayout";
    }
    if (lack != nullptr) {
        Fail(Kind::RANGE, call.name, call.site, "the chip has no %s from %s to %s", lack, vec::NameOf(from),
             vec::NameOf(to));
    }
    return lack == nullptr;
}

bool CheckSmallConversion(const Call& call, const Conversion& conversion, Type wide, uint32_t slots)
{
    const Small format = std::max(conversion.to, conversion.from);
    const RoundMode rounding = conversion.rounding;
    const bool paired =
        format >= Small::E8M0 ? wide == Type::BF16 : wide == Type::F32 || (format == Small::HIF8 && wide == Type::F16);
    const bool rounds =
        conversion.to == Small::NONE || format == Small::E8M0 ||
        (format >= Small::E2M1 ? rounding >= RoundMode::CAST_RINT && rounding <= RoundMode::CAST_TRUNC
                               : rounding == (format == Small::HIF8 ? RoundMode::CAST_ROUND : RoundMode::CAST_RINT));
    const bool known = paired && rounds && static_cast<uint32_t>(conversion.slot) < slots;
    if (!known) {
        Fail(Kind::RANGE, call.name, call.site, "%s",
             rounding == RoundMode::CAST_HYBRID
                 ? "the simulator does not have CAST_HYBRID"
                 : "the chip has no such conversion, RoundMode or RegLayout for this small float");
    }
    return known;
}

// One of the narrow elements in each wide lane.
Lanes FromSlots(const Lanes& source, uint32_t width, uint32_t slots, uint32_t slot)
{
    Lanes result(width, source.Bytes() / width / slots);
    result.Take({0, width}, source, {slot * width, slots * width}, width, result.count);
    return result;
}

Lanes IntoSlots(const Lanes& source, uint32_t slots, uint32_t slot)
{
    Lanes result(source.width, source.count * slots);
    result.Take({slot * source.width, slots * source.width}, source, {0, source.width}, source.width, source.count);
    return result;
}

Lanes Converted(const Lanes& source, Type to, Type from, RoundMode rounding, const vec::Modes& modes)
{
    Lanes result(source.width * vec::BitsOf(to) / vec::BitsOf(from), source.count);
    vec::Convert(rounding, modes, to, from, result.data, source.data, source.Bytes() * 8 / vec::BitsOf(from));
    result.Inherit(source);
    return result;
}

Lanes FromSmall(const Lanes& source, Small format, Type to, const vec::Modes& modes)
{
    const uint32_t group = format >= Small::E2M1 ? 2 : 1;
    Lanes floats(group * sizeof(float), source.count);
    for (uint32_t at = 0; at < group * source.count; ++at) {
        const uint32_t byte = source.data[at / group];
        reinterpret_cast<float*>(floats.data)[at] =
            SmallFloats::Of(format).Decode(group == 1 ? byte : byte >> at % 2 * 4 & 15);
    }
    floats.Inherit(source);
    return to == Type::F32 ? floats : Converted(floats, to, Type::F32, RoundMode::CAST_RINT, modes);
}

Lanes ToSmall(const Lanes& source, Small format, Type from, RoundMode rounding, bool saturates)
{
    const uint32_t group = format >= Small::E2M1 ? 2 : 1;
    const Lanes floats = from == Type::F32 ? source : Converted(source, Type::F32, from, RoundMode::CAST_NONE, {});
    Lanes result(1, source.count);
    for (uint32_t at = 0; at < group * source.count; ++at) {
        const float value = reinterpret_cast<const float*>(floats.data)[at];
        result.data[at / group] |= SmallFloats::Of(format).Encode(value, rounding, saturates) << at % group * 4;
    }
    result.Inherit(source);
    return result;
}

void Combine(Formula formula, Type type, Lanes& a, const Lanes& b)
{
    vec::Compute(formula, vec::CurrentModes(), type, type, a.data, a.data, b.data, a.count);
    a.Inherit(b);
    a.Inherit(a);
}

// What an inactive lane counts as.
Operand Identity(ReduceType kind, const Operand& like)
{
    Operand identity = {Operand::Form::SCALAR, like.type, like.registers};
    if (kind != ReduceType::SUM) {
        const float extreme = kind == ReduceType::MAX ? -__builtin_inff() : __builtin_inff();
        identity.scalar = like.type == Type::F32   ? BitCast<uint32_t>(extreme)
                          : like.type == Type::U64 ? (extreme > 0 ? UINT64_MAX : 0)
                                                   : vec::ConvertScalar(like.type, extreme, RoundMode::CAST_RINT);
    }
    return identity;
}

}  // namespace

void Map(const Call& call, Op op, Method method, const Operand& dst, const Operand& a, const Operand& b,
         const Register* mask)
{
    const bool accumulates = vec::ReadsDestination(op);
    // Only a move merges by itself. Arithmetic is followed by one.
    const bool mergesLater = method.merges && op != Op::COPY;
    Register* old = accumulates || (method.merges && !mergesLater) ? dst.at : nullptr;
    const Routine routine = vec::RoutineOf({op, method.precision});
    const bool estimated = method.emulated && routine.slow == 0;
    const Cost cost = a.form == Operand::Form::FIRST_LANE ? Cost{Unit::SHUFFLE} : CostOf(op, a.type, estimated);
    const bool live = Step(call, cost, {a.at, b.at, mask, old}).Defines(dst);
    if (routine.slow != 0) {
        AddRestOf(routine, call, cost, dst);
    }
    if (mergesLater) {
        Step(call, {Unit::MOVE}, {dst.at}).Defines(dst);
    }
    if (!live) {
        return;
    }
    if (IsShift(op) && b.form == Operand::Form::SCALAR && (b.scalar & 0x80) != 0) {
        Fail(Kind::RANGE, call.name, call.site, "the distance is negative");
    }
    if (MapInPlace({op, method.precision}, method.merges, dst, a, b, mask)) {
        return;
    }
    const Lanes before(accumulates || method.merges ? dst : Operand{});
    const Lanes* others = method.merges ? &before : nullptr;
    Lanes left(a);
    if (op == Op::COPY) {
        left.Keep({mask, a}, others);
        return left.Put(dst);
    }
    const Lanes second(b);
    const Lanes& right = b.form == Operand::Form::ABSENT ? left : second;
    Lanes result(WidthOf(dst.type), left.count);
    if (accumulates) {
        std::memcpy(result.data, before.data, Lanes::kBytes);
        result.Inherit(before);
    }
    vec::Compute({op, method.precision}, vec::CurrentModes(), dst.type, a.type, result.data, left.data, right.data,
                 left.count);
    if (IsBitwise(op)) {
        InheritBytes(op, result, left, right);
    } else {
        result.Inherit(left);
        result.Inherit(second);
    }
    result.Keep({mask, a}, others);
    result.Put(dst);
}

void Choose(const Call& call, const Operand& dst, const Operand& a, const Operand& b, const Register& mask)
{
    if (Step(call, CostOf(Op::COPY, a.type, false), {a.at, b.at, &mask}).Defines(dst)) {
        Lanes result(a);
        const Lanes others(b);
        result.Keep({&mask, a}, &others);
        result.Put(dst);
    }
}

void Relate(const Call& call, AscendC::CMPMODE mode, Register& dst, const Operand& a, const Operand& b,
            const Register& mask)
{
    if (!Step(call, CostOf(Op::MAX, a.type, false), {a.at, b.at, &mask}).Defines(dst)) {
        return;
    }
    const Lanes left(a);
    const Lanes right(b);
    Lanes holds(1, left.count);
    vec::CompareLanes(mode, vec::CurrentModes(), a.type, holds.data, left.data, right.data, left.count);
    vec::Compute(Op::NEG, {}, Type::I8, Type::I8, holds.data, holds.data, holds.data, left.count);
    holds.Inherit(left);
    holds.Inherit(right);
    holds.Keep({&mask, a});
    IntoSlots(holds, kRegisterBytes / left.count, 0).Put({Operand::Form::REGISTER, Type::U8, 1, &dst});
}

void MapWide(const Call& call, Op op, const Operand& dst, Register& further, const Operand& a, const Operand& b,
             const Register* carry, const Register& mask)
{
    const Step step(call, CostOf(op, a.type, false), {a.at, b.at, carry, &mask});
    step.Defines(further);
    if (!step.Defines(dst)) {
        return;
    }
    const Lanes left(a);
    const Lanes right(b);
    const Mask carries(carry, a);
    Lanes low(left.width, left.count);
    Lanes high(left.width, left.count);
    for (uint32_t lane = 0; lane < left.count; ++lane) {
        const uint64_t x = left.Bits(lane);
        const uint64_t y = right.Bits(lane);
        const auto extended = [&](uint64_t bits) -> uint64_t {
            return a.type == Type::I32 ? int64_t{static_cast<int32_t>(bits)} : bits;
        };
        // A subtraction adds the complement, and its carry means that nothing is borrowed.
        const uint64_t carried = carry != nullptr ? carries[lane] : op == Op::SUB;
        const uint64_t wide =
            op == Op::MUL ? extended(x) * extended(y) : x + (op == Op::SUB ? y ^ UINT32_MAX : y) + carried;
        low.SetBits(lane, wide);
        high.SetBits(lane, op == Op::MUL ? wide >> 32 : (wide >> 32) * 0xFF);
        low.Spoil(lane, std::max({left.DoubtOf(lane), right.DoubtOf(lane), carries.DoubtOf(lane)}));
    }
    high.Inherit(low);
    low.Keep({&mask, a});
    high.Keep({&mask, a});
    low.Put(dst);
    high.Put({Operand::Form::REGISTER, Type::U8, 1, &further});
}

void Count(const Call& call, const Operand& dst, const Operand& first, bool downwards)
{
    if (!Step(call, CostOf(Op::ADD, dst.type, false), {}).Defines(dst)) {
        return;
    }
    Lanes steps(sizeof(int16_t), LanesOf(dst));
    for (uint32_t lane = 0; lane < steps.count; ++lane) {
        steps.SetBits(lane, downwards ? steps.count - 1 - lane : lane);
    }
    vec::Modes wrapping;
    wrapping.truncateCasts = true;
    Lanes result = Converted(steps, dst.type, Type::I16, RoundMode::CAST_RINT, wrapping);
    Combine(Op::ADD, dst.type, result, Lanes(first));
    result.Put(dst);
}

void Convert(const Call& call, const Conversion& conversion, const Operand& dst, const Operand& src,
             const Register& mask)
{
    const Type to = dst.type;
    const Type from = src.type;
    const uint8_t cycles =
        IsInteger(to) || IsInteger(from) || to == from ? 2 * std::max(dst.registers, src.registers) : 1;
    if (!Step(call, {Unit::ADD, cycles}, {src.at, &mask, conversion.merges ? dst.at : nullptr}).Defines(dst)) {
        return;
    }
    // Elements of four bits go two to a lane.
    const uint32_t group = to == Type::I4 || from == Type::I4 ? 2 : 1;
    const uint32_t toWidth = group * vec::BitsOf(to) / 8;
    const uint32_t fromWidth = group * vec::BitsOf(from) / 8;
    const bool widens = toWidth > fromWidth;
    const uint32_t step = std::max(toWidth / dst.registers, fromWidth / src.registers);
    const uint32_t slots = step / std::max(std::min({toWidth, fromWidth, step}), 1u);
    const bool small = conversion.to != Small::NONE || conversion.from != Small::NONE;
    if (!(small ? CheckSmallConversion(call, conversion, widens ? to : from, slots)
                : CheckConversion(call, conversion, to, from, slots))) {
        return;
    }
    const uint32_t slot = slots > 1 ? conversion.slot : 0;
    vec::Modes modes = vec::CurrentModes();
    if ((vec::ControlRegister() >> kGlobalSaturationBit & 1) == 0 && conversion.saturate >= 0) {
        modes.saturateFloats = conversion.saturate != 0;
        modes.truncateCasts = conversion.saturate == 0;
    }
    modes.truncateCasts &= !(widens && IsInteger(from));
    const RoundMode rounding = conversion.rounding > RoundMode::CAST_ODD ? RoundMode::CAST_NONE : conversion.rounding;
    const Lanes source = FromSlots(Lanes(src), fromWidth, widens ? slots : 1, widens ? slot : 0);
    Lanes result = !small   ? Converted(source, to, from, rounding, modes)
                   : widens ? FromSmall(source, conversion.from, to, modes)
                            : ToSmall(source, conversion.to, from, rounding, modes.saturateFloats);
    if (!small && modes.truncateCasts && IsInteger(to) && !IsInteger(from) && group == 1) {
        // Infinities saturate all the same.
        const Lanes values = Converted(source, Type::F32, from, RoundMode::CAST_NONE, {});
        const Lanes saturated = Converted(source, to, from, rounding, {});
        for (uint32_t lane = 0; lane < result.count; ++lane) {
            const bool infinite = (values.Bits(lane) & INT32_MAX) == BitCast<uint32_t>(__builtin_inff());
            result.SetBits(lane, (infinite ? saturated : result).Bits(lane));
        }
    }
    result.Keep({&mask, step, widens ? slot * fromWidth : 0});
    if (!widens && slots > 1) {
        result = IntoSlots(result, slots, slot);
    }
    if (conversion.merges) {
        const Lanes before(dst);
        result.Keep({&mask, dst}, &before);
    }
    result.Put(dst);
}

void ExpOfDifference(const Call& call, int slot, const Operand& dst, const Operand& a, const Operand& b,
                     const Register& mask)
{
    if (!Step(call, CostOf(Op::EXP, dst.type, false), {a.at, b.at, &mask}).Defines(dst)) {
        return;
    }
    const uint32_t width = WidthOf(a.type);
    const uint32_t chosen = a.type == Type::F16 ? slot : 0;
    const auto widened = [&](const Operand& operand) {
        return a.type == Type::F32 ? Lanes(operand)
                                   : Converted(FromSlots(Lanes(operand), width, 2, chosen), Type::F32, a.type,
                                               RoundMode::CAST_NONE, {});
    };
    Lanes result = widened(a);
    Combine(Op::SUB, Type::F32, result, widened(b));
    Combine(Op::EXP, Type::F32, result, result);
    result.Keep({&mask, sizeof(float), chosen * width});
    result.Put(dst);
}

void NarrowProduct(const Call& call, int slot, const Operand& dst, const Operand& a, const Operand& b,
                   const Register& mask)
{
    if (Step(call, {Unit::MULTIPLY}, {a.at, &mask}).Defines(dst)) {
        Lanes product(a);
        Combine(Op::MUL, a.type, product, Lanes(b));
        product.Keep({&mask, a});
        IntoSlots(Converted(product, dst.type, a.type, RoundMode::CAST_ROUND, vec::CurrentModes()), 2, slot).Put(dst);
    }
}

// Neighbours are combined, level by level.
void Fold(const Call& call, ReduceType kind, vec::Span span, const Operand& dst, const Operand& src,
          const Register& mask)
{
    const bool whole = span == vec::Span::REPEAT;
    const Unit unit = !whole ? Unit::SHUFFLE : kind == ReduceType::SUM ? Unit::SUM : Unit::EXTREME;
    const uint8_t cycles = HasHalves(src.type) ? kCyclesOfRoutine : dst.type != src.type ? 2 : 1;
    if (!Step(call, {unit, cycles}, {src.at, &mask}).Defines(dst)) {
        return;
    }
    const Mask enabled(&mask, src);
    const Lanes identity(Identity(kind, src));
    Lanes source(src);
    source.Keep(enabled, &identity);
    Lanes level = dst.type == src.type ? source : Converted(source, dst.type, src.type, RoundMode::CAST_NONE, {});
    const uint32_t width = level.width;
    const uint32_t results = whole ? 1 : span == vec::Span::BLOCK ? kRegisterBytes / kBlockBytes : source.count / 2;
    Lanes odd(width, 0);
    while (level.count > results) {
        odd.count = level.count /= 2;
        odd.Take({0, width}, level, {width, 2 * width}, width, odd.count);
        level.Take({width, width}, level, {2 * width, 2 * width}, width, odd.count - 1);
        Combine(kind == ReduceType::SUM ? Op::ADD : kind == ReduceType::MAX ? Op::MAX : Op::MIN, dst.type, level, odd);
    }
    Lanes result(width, LanesOf(dst));
    result.Take({0, 0}, level, {0, 0}, results * width);
    if (whole && kind != ReduceType::SUM) {
        const uint64_t infinity = Identity(ReduceType::MIN, src).scalar;
        const uint64_t magnitude = UINT64_MAX >> (65 - 8 * width);
        const auto wins = [&](uint64_t bits) {
            return bits == result.Bits(0) || (!IsInteger(src.type) && (bits & magnitude) > infinity);
        };
        uint32_t lane = 0;
        while (lane < source.count && !(enabled[lane] && wins(source.Bits(lane)))) {
            ++lane;
        }
        result.SetBits(1, lane % source.count);
        result.Spoil(1, result.DoubtOf(0));
    }
    result.Put(dst);
}

void Tally(const Call& call, uint32_t firstValue, bool cumulative, const Operand& dst, const Operand& src,
           const Register& mask)
{
    if (!Step(call, {Unit::SHUFFLE, 8}, {src.at, dst.at, &mask}).Defines(dst)) {
        return;
    }
    const Mask enabled(&mask, src);
    Lanes source(src);
    source.Keep(enabled);
    uint16_t counts[256] = {};
    for (uint32_t lane = 0; lane < source.count; ++lane) {
        counts[source.data[lane]] += enabled[lane];
    }
    for (uint32_t value = 1; cumulative && value < std::size(counts); ++value) {
        counts[value] += counts[value - 1];
    }
    const Doubt doubt = source.DoubtIn(0, source.Bytes());
    Lanes result(dst);
    for (uint32_t lane = 0; lane < result.count; ++lane) {
        result.SetBits(lane, result.Bits(lane) + counts[firstValue + lane]);
        result.Spoil(lane, doubt);
    }
    result.Put(dst);
}

}  // namespace dslc_sim::reg

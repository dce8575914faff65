// What the 950's settings for subnormal numbers cost. Each is a routine in asc-devkit's headers, whose instructions
// these count, but for those that fill a register with a constant.
#pragma once

#include "dslc_sim/instruction.h"
#include "dslc_sim/vector/library.h"

namespace dslc_sim::vec {

inline Routine RoutineOf(Formula formula)
{
    if (formula.precision == Precision::FLUSH_SUBNORMALS) {
        return {};
    }
    const Routine root = formula.precision == Precision::FAST_INVERSE ? Routine{2, 21} : Routine{1, 5};
    const Routine quotient = {1, 80};
    switch (formula.op) {
        case Op::EXP:
            return {3, 3};
        case Op::LN:
            return {1, 5};
        case Op::SQRT:
            return root;
        case Op::DIV:
        case Op::RECIPROCAL:
            return quotient;
        case Op::RSQRT:
            return {static_cast<uint8_t>(root.slow + quotient.slow), static_cast<uint8_t>(root.quick + quotient.quick)};
        default:
            return {};
    }
}

}  // namespace dslc_sim::vec

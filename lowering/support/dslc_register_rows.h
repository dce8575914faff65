// Long rows in the 950's registers. Short rows would leave lanes idle, and keep the memory instructions.
#pragma once

#include "dslc_reduce.h"
#include "dslc_registers.h"

namespace dslc {

constexpr uint32_t kLongRow = 4 * kRegisterLanes;

// How a vector function goes over a box, beside an operand that SpreadForWalk has made.
struct RowWalk {
    __aicore__ inline explicit RowWalk(const Box& box)
        : isByRow(box.columns >= kLongRow),
          rows(isByRow ? box.rows : 1),
          count(isByRow ? box.columns : box.count),
          pitch(box.pitch),
          spreadRow(box.across ? 0 : kRegisterLanes),
          spreadTurn(isByRow && !box.across ? 0 : kRegisterLanes)
    {
    }

    bool isByRow;  // or else the box is one run
    uint16_t rows;
    uint32_t count;  // of each
    uint32_t pitch;
    uint32_t spreadRow;   // elements by which that operand moves on from row to row,
    uint32_t spreadTurn;  // and from turn to turn
};

// As Spread, but of long rows it makes only what a walk reads again and again: a register of each, or one row.
template <typename T>
__aicore__ inline void SpreadForWalk(const Local<T>& dst, const Local<T>& src, const Local<T>& blocks, const Box& box)
{
    Box least = box;
    if (RowWalk(box).isByRow) {
        least.rows = box.across ? 1 : box.rows;
        least.columns = least.pitch = box.across ? box.columns : kRegisterLanes;
    }
    Spread(dst, src, blocks, least);
}

#if (defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510) || defined(__ASC_NPU_HOST__)
template <Reg::ReduceType KIND>
__simd_callee__ inline void Fold(Reg::RegTensor<float>& total, Reg::RegTensor<float>& more, Reg::MaskReg& all)
{
    if constexpr (KIND == Reg::ReduceType::SUM) {
        Reg::Add(total, total, more, all);
    } else if constexpr (KIND == Reg::ReduceType::MAX) {
        Reg::Max(total, total, more, all);
    } else {
        Reg::Min(total, total, more, all);
    }
}

// Four totals grow side by side, so that none waits for its last step. They start as a row's first four registers.
template <Reg::ReduceType KIND>
__simd_vf__ inline void ReduceRows(__ubuf__ float* dst, __ubuf__ float* src, uint16_t rows, uint32_t pitch,
                                   uint16_t laps, uint32_t rest, uint16_t restTurns)
{
    Reg::RegTensor<float> a, b, c, d, more;
    Reg::MaskReg all = Reg::CreateMask<float>();
    Reg::MaskReg some;
    for (uint16_t row = 0; row < rows; ++row) {
        __ubuf__ float* first = src + row * pitch;
        Reg::LoadAlign(a, first);
        Reg::LoadAlign(b, first + kRegisterLanes);
        Reg::LoadAlign(c, first + 2 * kRegisterLanes);
        Reg::LoadAlign(d, first + 3 * kRegisterLanes);
        for (uint16_t lap = 0; lap < laps; ++lap) {
            __ubuf__ float* next = first + (lap + 1) * kLongRow;
            Reg::LoadAlign(more, next);
            Fold<KIND>(a, more, all);
            Reg::LoadAlign(more, next + kRegisterLanes);
            Fold<KIND>(b, more, all);
            Reg::LoadAlign(more, next + 2 * kRegisterLanes);
            Fold<KIND>(c, more, all);
            Reg::LoadAlign(more, next + 3 * kRegisterLanes);
            Fold<KIND>(d, more, all);
        }
        uint32_t left = rest;
        for (uint16_t turn = 0; turn < restTurns; ++turn) {
            some = Reg::UpdateMask<float>(left);
            Reg::LoadAlign(more, first + (laps + 1) * kLongRow + turn * kRegisterLanes);
            Fold<KIND>(more, d, all);
            Reg::Select(d, more, d, some);
        }
        Fold<KIND>(a, b, all);
        Fold<KIND>(c, d, all);
        Fold<KIND>(a, c, all);
        Reg::Reduce<KIND>(b, a, all);
        Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(dst + row, b, all);
    }
}

template <typename Op, Reg::ReduceType KIND>
__aicore__ inline void ReduceInRegisters(const Local<float>& dst, const Local<float>& src, const Local<float>& work,
                                         const Box& box)
{
    if (box.across || box.columns < kLongRow) {
        Reduce<Op>(dst, src, work, box);
        return;
    }
    const auto laps = static_cast<uint16_t>(box.columns / kLongRow - 1);
    const uint32_t rest = box.columns % kLongRow;
    asc_vf_call<ReduceRows<KIND>>(AddressOf(dst), AddressOf(src), static_cast<uint16_t>(box.rows), box.pitch, laps,
                                  rest, Turns(rest));
}
#endif

}  // namespace dslc

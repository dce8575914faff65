// A call's launches, and the memory that each touches.
#pragma once

#include "dslc_host.h"

namespace dslc {

struct Platform {
    uint32_t cores = 0;
    uint64_t ubBytes = 0;
    uint64_t l2Bytes = 0;
    uint32_t tile = 0;        // if not 0, the tile to aim for
    bool exactCores = false;  // use every core that has work, even if it does not pay for its launch
};

// `count` runs of `width` bytes, the first at `offset` and each `step` after the one before.
struct Runs {
    int64_t offset;
    int64_t count;
    int64_t width;
    int64_t step;

    int64_t Begin() const { return offset + Minimum<int64_t>((count - 1) * step, 0); }
    int64_t End() const { return count == 0 ? Begin() : offset + Maximum<int64_t>((count - 1) * step, 0) + width; }
};

inline Runs Dense(int64_t offset, int64_t count, int64_t width) { return {offset, count, width, width}; }

// A BLAS vector whose lowest element is at `offset`.
inline Runs Vector(int64_t offset, int64_t count, int64_t width, int64_t increment)
{
    const int64_t step = count > 1 ? increment * width : width;
    return {offset - Minimum<int64_t>((count - 1) * step, 0) * (count > 0), count, width, step};
}

// The `data` of a tensor that is there, at an address that tiling is not told.
inline void* Somewhere() { return reinterpret_cast<void*>(1); }

struct Operand {
    int32_t parameter;
    bool written;
    uintptr_t address;  // of the parameter; 0 where tiling is not told
    Runs runs;

    int64_t Begin() const { return static_cast<int64_t>(address) + runs.Begin(); }
    int64_t End() const { return static_cast<int64_t>(address) + runs.End(); }
    bool SpanMeets(const Operand& other) const { return Begin() < other.End() && other.Begin() < End(); }

    bool IsSameAs(const Operand& other) const
    {
        return Begin() == other.Begin() && runs.count == other.runs.count && runs.width == other.runs.width &&
               runs.step == other.runs.step;
    }

    // Whether each lies wholly in the other's gaps.
    bool Interleaves(const Operand& other) const
    {
        const int64_t step = Magnitude(runs.step);
        if (step == 0 || step != Magnitude(other.runs.step)) {
            return false;
        }
        const int64_t lead = Modulo(other.Begin() - Begin(), step);
        return lead >= runs.width && lead + other.runs.width <= step;
    }
};

template <typename TilingData, int OPERANDS>
struct Launch {
    uint64_t key = 0;
    uint32_t variant = 0;
    int64_t maxTile = 0;
    TilingData tiling = {};
    int operandCount = 0;
    Operand operands[OPERANDS] = {};

    void Reads(int32_t parameter, const Tensor& tensor, const Runs& runs) { Add(parameter, false, tensor, runs); }
    void Writes(int32_t parameter, const Tensor& tensor, const Runs& runs) { Add(parameter, true, tensor, runs); }

    // Whether the views of each parameter are the same or share no byte, wherever one of them is written.
    bool ViewsAreIndependent() const
    {
        for (int i = 0; i < operandCount; ++i) {
            for (int j = 0; j < operandCount; ++j) {
                const Operand& a = operands[i];
                const Operand& b = operands[j];
                if (a.written && a.parameter == b.parameter && a.SpanMeets(b) && !a.IsSameAs(b) && !a.Interleaves(b)) {
                    return false;
                }
            }
        }
        return true;
    }

    // Whether two operands are known to begin at one byte, as identical ones do.
    bool StartTogether(int first, int second) const
    {
        const Operand& a = operands[first];
        const Operand& b = operands[second];
        return (a.parameter == b.parameter || a.address != 0) && a.SpanMeets(b) && a.Begin() == b.Begin();
    }

    // How the kernel walks the vector `operand`. A small increment loads faster with its gaps, in one burst, but only
    // if no store lands in them.
    Stride StrideOf(int operand) const
    {
        const Operand& vector = operands[operand];
        bool spansGaps = !vector.written && Magnitude(vector.runs.step) <= kBlockBytes;
        for (int i = 0; i < operandCount; ++i) {
            const Operand& other = operands[i];
            spansGaps = spansGaps && !(other.written && other.SpanMeets(vector) && !other.IsSameAs(vector));
        }
        return {vector.runs.offset, vector.runs.step / vector.runs.width, spansGaps};
    }

private:
    void Add(int32_t parameter, bool written, const Tensor& tensor, const Runs& runs)
    {
        const uintptr_t address = tensor.data == Somewhere() ? 0 : reinterpret_cast<uintptr_t>(tensor.data);
        operands[operandCount++] = {parameter, written, address, runs};
    }
};

// Tiling fills a plan before anything is launched, so a refused call changes nothing.
template <typename Launch, int LAUNCHES>
struct Plan {
    uint64_t workspaceBytes = 0;
    int count = 0;
    Launch launches[LAUNCHES];

    Launch& Add(uint64_t key)
    {
        launches[count].key = key;
        return launches[count++];
    }

    void NeedWorkspace(uint64_t bytes) { workspaceBytes = Maximum(workspaceBytes, bytes); }
};

}  // namespace dslc

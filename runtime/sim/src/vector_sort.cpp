// Sorting and merging of records, by descending score. Equal scores keep their order.
#include "vector_lanes.h"

namespace dslc_sim::vec {
namespace {

constexpr uint32_t kGroup = 32;
constexpr uint32_t kRecordBytes = 8;  // The score comes first, and the index is the upper half.
constexpr uint32_t kLists = AscendC::MRG_SORT_ELEMENT_LEN;

struct Record {
    uint64_t data = 0;
    uint64_t shadow = 0;
};

// A key that is in the order of the scores, with NaN at the ends.
int32_t Rank(Type type, const Record& record)
{
    const float score = type == Type::F16 ? HalfFormat::Widen(static_cast<uint16_t>(record.data))
                                          : BitCast<float>(static_cast<uint32_t>(record.data));
    const auto bits = BitCast<int32_t>(score);
    return bits < 0 ? -(bits & INT32_MAX) : bits;
}

// An unwritten score could have gone anywhere, so it spoils every record that was sorted with it.
void StoreRecords(Type type, const UbView& dst, uint64_t first, const std::vector<Record>& records)
{
    const uint64_t scoreBits = (uint64_t{1} << BitsOf(type)) - 1;
    const bool spoilt = std::any_of(records.begin(), records.end(),
                                    [&](const Record& record) { return (record.shadow & scoreBits) != 0; });
    for (size_t i = 0; i < records.size(); ++i) {
        const uint64_t shadow = spoilt ? ~uint64_t{0} : records[i].shadow;
        std::memcpy(UbData(dst) + (first + i) * kRecordBytes, &records[i].data, kRecordBytes);
        std::memcpy(UbShadow(dst) + (first + i) * kRecordBytes, &shadow, kRecordBytes);
    }
}

Record LoadRecord(const UbView& view, uint64_t index, uint32_t bytes = kRecordBytes)
{
    Record record;
    std::memcpy(&record.data, UbData(view) + index * bytes, bytes);
    std::memcpy(&record.shadow, UbShadow(view) + index * bytes, bytes);
    return record;
}

// One repeat of MrgSort, on the lists that start `skipped` records on. Notes how many it took from each.
std::vector<Record> Merge(Type type, const UbView* const lists[], const uint16_t lengths[], uint64_t skipped,
                          bool stopWhenExhausted)
{
    uint16_t* const taken = TheRegisters().mergeCounts;
    std::fill_n(taken, kLists, 0);
    Record heads[kLists];
    int64_t ranks[kLists];
    const auto advance = [&](uint32_t list) {
        const bool isLeft = taken[list] < lengths[list];
        heads[list] = isLeft ? LoadRecord(*lists[list], skipped + taken[list]) : Record{};
        ranks[list] = isLeft ? Rank(type, heads[list]) : INT64_MIN;
    };
    for (uint32_t list = 0; list < kLists; ++list) {
        advance(list);
    }
    std::vector<Record> merged;
    for (;;) {
        const auto best = static_cast<uint32_t>(std::max_element(ranks, ranks + kLists) - ranks);  // The first such.
        if (ranks[best] == INT64_MIN) {
            return merged;
        }
        merged.push_back(heads[best]);
        if (++taken[best] == lengths[best] && stopWhenExhausted) {
            return merged;
        }
        advance(best);
    }
}

}  // namespace

void SortGroups(const Call& call, Type type, const UbView& dst, const UbView& scores, const UbView& indices,
                int64_t repeats, const UbView* scratchForFullSort)
{
    if (!RequireRange(call.name, call.site, "repeatTime", repeats, 0, UINT8_MAX) || !HasWork(call, repeats)) {
        return;
    }
    const uint32_t size = BitsOf(type) / 8;
    const uint64_t count = static_cast<uint64_t>(repeats) * kGroup;
    if (!DenseInstruction(call, type)
             .Writes("dst", dst, count * kRecordBytes)
             .Reads("scores", scores, count * size)
             .Reads("indices", indices, count * sizeof(uint32_t))
             .Scratches(repeats > 1 ? scratchForFullSort : nullptr, count * kRecordBytes)
             .Issue()) {
        return;
    }
    const uint64_t together = scratchForFullSort != nullptr ? count : kGroup;
    for (uint64_t first = 0; first < count; first += together) {
        std::vector<Record> records;
        for (uint64_t i = first; i < first + together; ++i) {
            const Record score = LoadRecord(scores, i, size);
            const Record index = LoadRecord(indices, i, sizeof(uint32_t));
            records.push_back({score.data | index.data << 32, score.shadow | index.shadow << 32});
        }
        std::stable_sort(records.begin(), records.end(),
                         [type](const Record& a, const Record& b) { return Rank(type, a) > Rank(type, b); });
        StoreRecords(type, dst, first, records);
    }
}

void MergeSorted(const Call& call, Type type, const UbView& dst, const UbView* const lists[4],
                 const AscendC::MrgSort4Info& params)
{
    if (params.validBit != 3 && params.validBit != 7 && params.validBit != 15) {
        return Fail(Kind::RANGE, call.name, call.site, "validBit is %u, but must be 3, 7 or 15", params.validBit);
    }
    if (!HasWork(call, params.repeatTimes)) {
        return;
    }
    uint16_t lengths[kLists];
    uint64_t total = 0;
    for (uint32_t list = 0; list < kLists; ++list) {
        lengths[list] = (params.validBit >> list & 1) != 0 ? params.elementLengths[list] : 0;
        RequireRange(call.name, call.site, "elementLengths", lengths[list], 0, 4095);
        total += lengths[list];
    }
    if (params.repeatTimes > 1 &&
        (params.ifExhaustedSuspension || std::count(lengths, lengths + kLists, lengths[0]) != kLists)) {
        return Fail(Kind::RANGE, call.name, call.site,
                    "more than one repeat needs four lists of one length, and no ifExhaustedSuspension");
    }
    DenseInstruction instruction(call, type);
    instruction.Writes("dst", dst, params.repeatTimes * total * kRecordBytes);
    for (uint32_t list = 0; list < kLists; ++list) {
        instruction.Reads("src", *lists[list], ((params.repeatTimes - 1) * total + lengths[list]) * kRecordBytes,
                          kRecordBytes);
    }
    if (!instruction.Issue()) {
        return;
    }
    for (uint64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        StoreRecords(type, dst, repeat * total,
                     Merge(type, lists, lengths, repeat * total, params.ifExhaustedSuspension));
    }
}

void ExtractRecords(const Call& call, Type type, const UbView& scores, const UbView& indices, const UbView& records,
                    int64_t repeats)
{
    if (!RequireRange(call.name, call.site, "repeatTime", repeats, 0, UINT8_MAX) || !HasWork(call, repeats)) {
        return;
    }
    const uint32_t size = BitsOf(type) / 8;
    const uint64_t count = static_cast<uint64_t>(repeats) * kGroup;
    if (!DenseInstruction(call, type)
             .Writes("dstValue", scores, count * size)
             .Writes("dstIndex", indices, count * sizeof(uint32_t))
             .Reads("sorted", records, count * kRecordBytes)
             .Issue()) {
        return;
    }
    for (const Plane plane : kPlanes) {
        for (uint64_t i = 0; i < count; ++i) {
            const uint8_t* record = Base(plane, records) + i * kRecordBytes;
            std::memmove(Base(plane, scores) + i * size, record, size);
            std::memmove(Base(plane, indices) + i * sizeof(uint32_t), record + sizeof(uint32_t), sizeof(uint32_t));
        }
    }
}

const uint16_t* LastMergeCounts() { return TheRegisters().mergeCounts; }

}  // namespace dslc_sim::vec

// Orders integer keys in UB by Sort32 and MrgSort: the greatest first, and equal ones as they stood.
//
// Those instructions compare float32 scores, and the vendor promises only that equal scores keep their order. So every
// score here is an ordinary number: no NaN, infinity, subnormal or -0. Nearly all int32 keys have such a score of their
// own. If some key has none, the keys are sorted by 16 bits at a time, from the lowest.
#pragma once

#include "dslc_gather.h"

namespace dslc {

constexpr uint32_t kSortGroup = 32;        // what one repeat of Sort32 orders
constexpr uint32_t kMergeWays = 4;         // the lists that MrgSort takes
constexpr int32_t kLeastNormal = 1 << 23;  // the bits of the least float32 that is not subnormal
constexpr float kScoredKeys = 2.13e9f;     // below this, a key's size plus kLeastNormal is the bits of a finite float32

// Gives each key a score of the same order: its sign, and its size counted from the least normal number.
__aicore__ inline void KeysToScores(const Local<int32_t>& scores, const Local<int32_t>& keys,
                                    const Local<int32_t>& sizes, uint32_t count)
{
    const Local<uint32_t> signs = scores.ReinterpretCast<uint32_t>();
    AscendC::Muls(sizes, keys, -1, count);
    VectorBarrier();
    AscendC::Max(sizes, sizes, keys, count);
    VectorBarrier();
    AscendC::Adds(sizes, sizes, kLeastNormal, count);
    AscendC::ShiftRight(signs, keys.ReinterpretCast<uint32_t>(), 31u, count);
    VectorBarrier();
    AscendC::ShiftLeft(signs, signs, 31u, count);
    VectorBarrier();
    AscendC::Add(scores, scores, sizes, count);
    VectorBarrier();
}

// The way back, which spoils the scores.
__aicore__ inline void ScoresToKeys(const Local<int32_t>& keys, const Local<int32_t>& scores, uint32_t count)
{
    const Local<uint32_t> bits = scores.ReinterpretCast<uint32_t>();
    AscendC::ShiftRight(keys, scores, 31, count);
    VectorBarrier();
    AscendC::Muls(keys, keys, 2, count);
    AscendC::ShiftLeft(bits, bits, 1u, count);
    VectorBarrier();
    AscendC::Adds(keys, keys, 1, count);
    AscendC::ShiftRight(bits, bits, 1u, count);
    VectorBarrier();
    AscendC::Adds(scores, scores, -kLeastNormal, count);
    VectorBarrier();
    AscendC::Mul(keys, keys, scores, count);
}

// Up to four sorted lists in one buffer, each of pairs of a score and a word that goes with it.
class ScoreLists {
public:
    __aicore__ inline void Add(uint32_t start, uint32_t length)
    {
        if (length != 0) {
            starts_[count_] = start;
            lengths_[count_++] = static_cast<uint16_t>(length);
        }
    }

    // Repeats need four lists of one length that follow each other.
    __aicore__ inline void Merge(const Local<int32_t>& dst, const Local<int32_t>& src, uint32_t repeats = 1) const
    {
        if (count_ == 1) {
            Move(dst, src[2 * starts_[0]], 2u * lengths_[0]);
            return;
        }
        const Local<float> pairs = src.ReinterpretCast<float>();
        const AscendC::MrgSortSrcList<float> lists(pairs[2 * starts_[0]], pairs[2 * starts_[1]], pairs[2 * starts_[2]],
                                                   pairs[2 * starts_[3]]);
        const AscendC::MrgSort4Info info(lengths_, false, static_cast<uint16_t>((1u << count_) - 1),
                                         static_cast<uint16_t>(repeats));
        AscendC::MrgSort(dst.ReinterpretCast<float>(), lists, info);
    }

private:
    uint32_t starts_[kMergeWays] = {};
    uint16_t lengths_[kMergeWays] = {};
    uint32_t count_ = 0;
};

// Stretches of keys that are each ordered by itself. Only the first `keep` of each are wanted.
struct Segments {
    uint32_t count;
    uint32_t length;
    uint32_t keep;

    __aicore__ inline uint32_t Pitch() const { return RoundUp(length, kSortGroup); }
    __aicore__ inline uint32_t Places() const { return count * Pitch(); }
};

// Divides a work area into three buffers, each with room for a key and a tag of type K in every place. The caller
// fills Data(), and says in Order() at which of its bytes each place has its key.
template <typename K>
class Ranker {
public:
    static constexpr uint32_t kKeyWords = sizeof(K) / sizeof(int32_t);
    static constexpr uint32_t kRecordWords = 2 * kKeyWords;
    static constexpr uint32_t kRecordBytes = 2 * sizeof(K);

    __aicore__ inline explicit Ranker(const Local<uint8_t>& work)
    {
        constexpr uint32_t kMost = kMaxRepeats * kSortGroup;  // for one call of Sort32
        capacity_ = Least(work.GetSize() / (3 * kRecordBytes) / kSortGroup * kSortGroup, kMost);
        data_ = work.ReinterpretCast<int32_t>();
        sorted_ = data_[capacity_ * kRecordWords];
        spare_ = sorted_[capacity_ * kRecordWords];
    }

    __aicore__ inline uint32_t Capacity() const { return capacity_; }
    __aicore__ inline Local<K> Data() const { return data_.template ReinterpretCast<K>(); }
    __aicore__ inline const Local<int32_t>& Order() const { return spare_; }
    __aicore__ inline const Local<int32_t>& Scratch() const { return sorted_; }

    // Makes a table by way of Scratch().
    __aicore__ inline void Build(Offsets& offsets, const Local<int32_t>& table, uint32_t count, int32_t most = -1) const
    {
        offsets.Build(table, sorted_.template ReinterpretCast<float>(), capacity_ * kRecordBytes, count, most);
    }

    // Whether each of the first `count` numbers of Data() has a score of its own.
    __aicore__ inline bool AreScored(uint32_t count) const
    {
        const Local<float> sizes = sorted_.template ReinterpretCast<float>();
        const Local<float> greatest = spare_.template ReinterpretCast<float>();
        AscendC::Cast(sizes, Data(), AscendC::RoundMode::CAST_RINT, count);
        VectorBarrier();
        AscendC::Abs(sizes, sizes, count);
        VectorBarrier();
        AscendC::ReduceMax(greatest, sizes, greatest[kBlockBytes / sizeof(float)], static_cast<int32_t>(count));
        Await<AscendC::HardEvent::V_S>();
        const bool areScored = greatest.GetValue(0) < kScoredKeys;
        Await<AscendC::HardEvent::S_V>();
        return areScored;
    }

    // `areInPlace` says that Order() only counts the keys off.
    __aicore__ inline void Rank(const Segments& segments, bool areScored, bool areInPlace)
    {
        const uint32_t places = segments.Places();
        const uint32_t passes = areScored ? 1 : 2 * kKeyWords;
        for (uint32_t pass = 0; pass < passes; ++pass) {
            if (pass > 0) {
                GatherMask(spare_, sorted_, kOdd, 2 * places);
                VectorBarrier();
            }
            const Local<int32_t> scores = spare_[places];
            const bool isGathered = pass > 0 || kKeyWords > 1 || !areInPlace;
            if (isGathered) {
                AscendC::Gather(scores, data_, spare_.template ReinterpretCast<uint32_t>(),
                                pass / 2 * static_cast<uint32_t>(sizeof(int32_t)), places);
                VectorBarrier();
            }
            if (areScored) {
                KeysToScores(scores, isGathered ? scores : data_, sorted_, places);
            } else {
                HalvesToScores(scores, isGathered ? scores : data_, pass, places);
            }
            SinkPadding(scores.ReinterpretCast<float>(), segments);
            AscendC::Sort32(sorted_.template ReinterpretCast<float>(), scores.ReinterpretCast<float>(),
                            spare_.template ReinterpretCast<uint32_t>(), static_cast<int32_t>(places / kSortGroup));
            VectorBarrier();
            MergeGroups(segments, pass + 1 == passes ? segments.keep : segments.Pitch());
        }
    }

    // Writes `count` records, `keep` for each segment. A tag lies `distance` bytes after its key in Data().
    __aicore__ inline void Write(const Local<K>& records, const Segments& segments, uint32_t count,
                                 uint32_t distance) const
    {
        constexpr int32_t kPairBytes = 8;
        const uint32_t words = count * kRecordWords;
        const Local<int32_t> result = records.template ReinterpretCast<int32_t>();
        Offsets offsets;
        offsets.Start(sizeof(float));
        if (segments.count > 1) {
            offsets.AddDigit(segments.keep * kRecordWords, static_cast<int32_t>(segments.Pitch()) * kPairBytes);
        }
        offsets.AddDigit(kRecordWords, kPairBytes);
        offsets.AddDigit(1, 0);
        offsets.Build(result, spare_.template ReinterpretCast<float>(), capacity_ * kRecordBytes, words, -1);
        GatherWords<4>(spare_, sorted_, result, words);

        offsets.Start(0);
        offsets.AddDigit(kRecordWords, 0);
        offsets.AddDigit(kKeyWords, static_cast<int32_t>(distance));
        if (kKeyWords > 1) {
            offsets.AddDigit(1, sizeof(int32_t));
        }
        Build(offsets, result, words);
        AscendC::Add(spare_, spare_, result, words);
        VectorBarrier();
        GatherWords<4>(result, data_, spare_, words);
        VectorBarrier();
    }

private:
    // The score of a pass is the key's 16 bits of that number. Only the highest have a sign.
    __aicore__ inline static void HalvesToScores(const Local<int32_t>& scores, const Local<int32_t>& words,
                                                 uint32_t pass, uint32_t count)
    {
        const Local<uint32_t> bits = scores.ReinterpretCast<uint32_t>();
        if (pass + 1 == 2 * kKeyWords) {
            AscendC::ShiftRight(scores, words, 16, count);
        } else {
            AscendC::ShiftLeft(bits, words.ReinterpretCast<uint32_t>(), pass % 2 == 0 ? 16u : 0u, count);
            VectorBarrier();
            AscendC::ShiftRight(bits, bits, 16u, count);
        }
        VectorBarrier();
        AscendC::Cast(scores.ReinterpretCast<float>(), scores, AscendC::RoundMode::CAST_RINT, count);
        VectorBarrier();
    }

    // Gives the places after each segment's keys the lowest score, so that they stay there.
    __aicore__ inline static void SinkPadding(const Local<float>& scores, const Segments& segments)
    {
        constexpr float kLowest = -3.402823466e38f;
        const uint32_t pitch = segments.Pitch();
        if (pitch == segments.length) {
            return;
        }
        uint64_t lanes[2] = {(uint64_t{1} << kSortGroup) - (uint64_t{1} << segments.length % kSortGroup), 0};
        const uint32_t blocks = pitch * sizeof(float) / kBlockBytes;
        const uint32_t together = blocks <= kMaxRepeats ? segments.count : 1;
        for (uint32_t at = 0; at < segments.count; at += together) {
            AscendC::Duplicate(scores[(at + 1) * pitch - kSortGroup], kLowest, lanes, static_cast<uint8_t>(together), 1,
                               static_cast<uint8_t>(together > 1 ? blocks : 0));
        }
        VectorBarrier();
    }

    // Merges the groups that Sort32 has left, four at a time, until each segment is one list.
    __aicore__ inline void MergeGroups(const Segments& segments, uint32_t keep)
    {
        constexpr uint32_t kWorthACall = 8;  // so many pairs fewer in each list
        const uint32_t pitch = segments.Pitch();
        for (uint32_t length = kSortGroup; length < pitch; length *= kMergeWays) {
            const uint32_t merged = kMergeWays * length;
            if (pitch % merged == 0 && length < keep + kWorthACall) {
                ListsAt(0, merged, length, length).Merge(spare_, sorted_, segments.Places() / merged);
            } else {
                for (uint32_t end = pitch; end <= segments.Places(); end += pitch) {
                    for (uint32_t start = end - pitch; start < end; start += merged) {
                        ListsAt(start, end, length, keep).Merge(spare_[2 * start], sorted_);
                    }
                }
            }
            VectorBarrier();
            const Local<int32_t> emptied = sorted_;
            sorted_ = spare_;
            spare_ = emptied;
        }
    }

    __aicore__ inline static ScoreLists ListsAt(uint32_t start, uint32_t end, uint32_t length, uint32_t keep)
    {
        ScoreLists lists;
        for (uint32_t at = start; at < Least(end, start + kMergeWays * length); at += length) {
            lists.Add(at, Least(Least(length, keep), end - at));
        }
        return lists;
    }

    Local<int32_t> data_;
    Local<int32_t> sorted_;  // pairs of a score and its key's byte in Data()
    Local<int32_t> spare_;
    uint32_t capacity_;
};

}  // namespace dslc

"""What the register API computes and moves, against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from register_snippets import Function
from vector_snippets import DTYPES, assert_same, label, values

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def lanes(name, seed=0, registers=1):
    """Values that fill so many registers."""
    return values(name, seed=seed)[: registers * 256 // DTYPES[name].itemsize]


def masked(active, n, others=0):
    return np.where(np.arange(len(active)) < n, active, np.zeros_like(active) + others)


def wide(x):
    return x.astype(np.float64)


# The call, its types, and what it gives for x, y and the old r.
ARITHMETIC = [
    ("Add(r, x, y, m)", "i8 f16 bf16 f32 i64", lambda x, y, r: x + y),
    ("Sub(r, x, y, m)", "u16 f32", lambda x, y, r: x - y),
    ("Mul(r, x, y, m)", "i32 f16 u64", lambda x, y, r: x * y),
    ("Max(r, x, y, m)", "u8 i64", lambda x, y, r: np.maximum(x, y)),
    ("Mins(r, x, 7, m)", "i16 f32", lambda x, y, r: np.minimum(x, 7)),
    ("Adds(r, x, 3, m)", "u8 f16", lambda x, y, r: x + x.dtype.type(3)),
    ("Muls(r, x, -2, m)", "i32 f32", lambda x, y, r: x * x.dtype.type(-2)),
    ("Abs(r, x, m)", "i8 f32", lambda x, y, r: abs(x)),
    ("Neg(r, x, m)", "i32 f16", lambda x, y, r: -x),
    ("Relu(r, x, m)", "i32", lambda x, y, r: np.maximum(x, 0)),
    ("Prelu(r, x, y, m)", "f32", lambda x, y, r: np.where(np.signbit(x), x * y, x)),
    ("FusedAbsSub(r, x, y, m)", "f16", lambda x, y, r: abs(x - y)),
    ("Mula(r, x, y, m)", "i32", lambda x, y, r: x * y + r),
    ("MulDstAdd(r, x, y, m)", "f16", lambda x, y, r: wide(r) * wide(x) + wide(y)),
    ("Axpy(r, x, 3, m)", "f16", lambda x, y, r: 3 * wide(x) + wide(r)),
    ("Xor(r, x, y, m); Not(r, r, m)", "u16", lambda x, y, r: ~(x ^ y)),
    ("And(s, x, y, m); Or(r, r, s, m)", "i32", lambda x, y, r: x & y | r),
    ("ShiftRights(r, x, int16_t(5), m)", "i32 u8", lambda x, y, r: x >> 5),
    ("ShiftLefts(r, x, int16_t(256), m)", "u8", lambda x, y, r: 0 * x),
    ("Duplicate(s, 3); ShiftLeft(r, x, s, m)", "i16", lambda x, y, r: x << 3),
    ("Duplicate(r, x, m)", "u8 f32", lambda x, y, r: np.full_like(x, x[0])),
    ("Duplicate(r, 5, m)", "bf16 i64", lambda x, y, r: np.full_like(x, 5)),
    ("Truncate<T, RoundMode::CAST_FLOOR>(r, x, m)", "f32", lambda x, *_: np.floor(x)),
    (
        "static constexpr DivSpecificMode exact = {MaskMergeMode::ZEROING, true, "
        "DivAlgo::PRECISION_0ULP_FTZ_FALSE}; Div<T, &exact>(r, x, y, m)",
        *("f32", lambda x, y, r: x / y),
    ),
]


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (Function(code, name, pairs=pairs), formula)
        for code, names, formula in ARITHMETIC
        for name in names.split()
        for pairs in {False, name.endswith("64")}
    ],
    ids=label,
)
def test_arithmetic_zeroes_the_lanes_that_its_mask_leaves_out(function, formula):
    name = function.types[0]
    x, y, r = (lanes(name, seed, function.registers) for seed in range(3))
    n = len(x) - 3
    expected = masked(formula(x, y, r).astype(x.dtype), n)
    assert_same(function(x, y, d=r, n=n), expected)


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (Function("Exp(r, x, m)", "f32"), np.exp),
        (Function("Log(r, x, m)", "f32"), np.log),
        (Function("Log2(r, x, m)", "f32"), np.log2),
        (Function("Sqrt(r, x, m)", "f32"), np.sqrt),
        (
            Function("Duplicate(s, 2); ExpSub(r, x, s, m)", "f32"),
            lambda x: np.exp(x - 2),
        ),
    ],
    ids=label,
)
def test_functions_are_within_an_ulp(function, formula):
    x = np.arange(1, 65, dtype=np.float32) / 8
    np.testing.assert_array_max_ulp(function(x), formula(wide(x)).astype(x.dtype), 1)


MERGES = [
    (Function("Add<T, MaskMergeMode::MERGING>(r, x, y, m)", "i32"), np.add),
    (Function("Move(r, x, m)", "i32"), lambda x, y: x),
    (Function("Select(r, x, r, m)", "i32"), lambda x, y: x),
]


@pytest.mark.parametrize(("function", "formula"), MERGES, ids=label)
def test_merging_keeps_the_other_lanes(function, formula):
    x, y, r = (lanes("i32", seed) for seed in range(3))
    assert_same(function(x, y, d=r, n=9), masked(formula(x, y), 9, r))


SHOW = "Duplicate<T, MaskMergeMode::ZEROING>(r, 1, k)"
LESS = "Compare<T, CMPMODE::LT>(k, x, y, m); "
MASKS = [
    ("k = CreateMask<T, MaskPattern::M3>()", lambda i, x, y: i % 3 == 0),
    ("k = CreateMask<T, MaskPattern::Q>()", lambda i, x, y: i < len(i) // 4),
    ("k = m; k = UpdateMask<T>(left)", lambda i, x, y: i < 0),
    (LESS, lambda i, x, y: (x < y) & (i < 50)),
    (LESS + "MaskNot(k, k, m)", lambda i, x, y: ~(x < y) & (i < 50)),
    (
        "Compares<T, CMPMODE::GE>(k, x, 9, all); Xor(k, k, m, all)",
        lambda i, x, y: (x >= 9) ^ (i < 50),
    ),
    ("Pack(k, m)", lambda i, x, y: i < 25),
    ("UnPack(k, m); MaskPack(k, k)", lambda i, x, y: i < 32),
    ("MaskReg j; Interleave<T>(k, j, m, all)", lambda i, x, y: i >= 0),
    ("MaskReg j; DeInterleave<T>(k, j, m, all)", lambda i, x, y: (i < 25) | (i >= 32)),
    (
        "MaskGenWithRegTensor<T, 1>(k, x)",
        lambda i, x, y: np.unpackbits(x[2:4].view("u1"), bitorder="little"),
    ),
    (
        "LoadAlign(k, pa)",
        lambda i, x, y: np.unpackbits(x[:8].view("u1"), bitorder="little")[::4],
    ),
]


@pytest.mark.parametrize(
    ("function", "formula"),
    [(Function(f"{code}; {SHOW}", "i32"), formula) for code, formula in MASKS],
    ids=label,
)
def test_masks(function, formula):
    x, y = lanes("i32"), lanes("i32", 1)
    assert_same(function(x, y, n=50, out=64), formula(np.arange(64), x, y))


STORED_MASK = Function(
    LESS + "StoreUnAlign(pd, k, u); StoreUnAlignPost(pd, u, 0)", "u32 f32"
)


def test_a_mask_is_stored_as_a_bit_a_lane():
    x, y = lanes("f32"), lanes("f32", 1)
    assert_same(
        STORED_MASK(x, y, out=2).view("u1"), np.packbits(x < y, bitorder="little")
    )


def cast(layout, rounding, saturation="UNKNOWN"):
    return (
        f"static constexpr CastTrait how = {{RegLayout::{layout},"
        f"SatMode::{saturation}, MaskMergeMode::ZEROING, RoundMode::{rounding}}};"
        "Cast<@d, T, how>(r, x, m)"
    )


def slotted(narrow, slots, slot):
    result = np.zeros((len(narrow), slots), narrow.dtype)
    result[:, slot] = narrow
    return result.ravel()


def saturated(x, dtype):
    return np.clip(
        np.nan_to_num(wide(x)), np.iinfo(dtype).min, np.iinfo(dtype).max
    ).astype(dtype)


BY_TRAIT = "SetCtrlSpr<60, 60>(0)"
CASTS = [
    (Function(cast("ONE", "UNKNOWN"), "f32 f16"), lambda x: x[1::2]),
    (Function(cast("TWO", "UNKNOWN"), "i32 i8"), lambda x: x[2::4]),
    (
        Function(cast("ONE", "CAST_RINT"), "f16 f32"),
        lambda x: slotted(x.astype("f2"), 2, 1),
    ),
    (
        Function(cast("UNKNOWN", "CAST_CEIL"), "i32 f32"),
        lambda x: saturated(np.ceil(x), "i4"),
    ),
    (
        Function(cast("THREE", "UNKNOWN", "NO_SAT"), "u8 i32"),
        lambda x: slotted(saturated(x, "u1"), 4, 3),
    ),
    (
        Function(cast("ZERO", "UNKNOWN", "NO_SAT"), "u8 i32", before=BY_TRAIT),
        lambda x: slotted(x.astype("u1"), 4, 0),
    ),
    (Function(cast("ZERO", "UNKNOWN"), "i64 i32", pairs=True), lambda x: x),
    (
        Function(cast("ZERO", "CAST_RINT"), "f32 i64"),
        lambda x: slotted(x.astype("f4"), 2, 0),
    ),
]


@pytest.mark.parametrize(("function", "formula"), CASTS, ids=label)
def test_casts_leave_each_element_in_its_lane(function, formula):
    x = lanes(function.types[1])
    expected = formula(x)
    assert_same(function(x, out=len(expected)), expected)


def through(small, rounding):
    """Casts x to a small format in s and back to r, and stores both."""
    return (
        "static constexpr CastTrait how = {RegLayout::ONE, SatMode::NO_SAT,"
        f"MaskMergeMode::ZEROING, RoundMode::{rounding}}}; RegTensor<{small}> narrow;"
        f"Cast<{small}, T, how>(narrow, x, all); Cast<T, {small}, how>(r, narrow, all);"
        "StoreAlign(pd + 256 / sizeof(T), (RegTensor<T>&)narrow, all)"
    )


@pytest.mark.parametrize(
    ("function", "small"),
    [
        (Function(through("fp8_e4m3fn_t", "CAST_RINT"), "f32"), "float8_e4m3fn"),
        (Function(through("fp8_e5m2_t", "CAST_RINT"), "f32"), "float8_e5m2"),
        (Function(through("fp4x2_e2m1_t", "CAST_RINT"), "bf16"), "float4_e2m1fn"),
    ],
    ids=label,
)
def test_small_floats(function, small):
    dtype = DTYPES[function.types[0]]
    for scale in (2**-17, 2**-10, 1 / 8, 16, 2048):
        x = (np.arange(256 // dtype.itemsize) * scale).astype(dtype)
        x[::3] *= -1
        narrow = x.astype(getattr(ml_dtypes, small))
        codes = narrow.view("u1")
        codes = codes if len(x) == 64 else codes[::2] | codes[1::2] << 4
        back, stored = np.split(function(x, out=2 * len(x)), 2)
        assert_same(back, narrow.astype(dtype))
        assert_same(stored.view("u1"), slotted(codes, 4, 1))


HIFLOAT = Function(through("hifloat8_t", "CAST_ROUND"), "f32")


def test_hifloat8_tapers_as_the_vendors_page_says():
    exponents = np.arange(-15, 15)
    digits = np.select([abs(exponents) <= 3, abs(exponents) <= 7], [3, 2], 1)
    ties = 2.0**exponents * (1 + 2.0 ** -(digits + 1))
    edges = {2.0**-23: 2.0**-22, 2.0**-24: 0, 32768: 32768, -65536: -np.inf}
    x = np.concatenate([ties, -0.99 * ties, list(edges)])
    up = 2.0**exponents * (1 + 2.0**-digits)
    back, stored = np.split(HIFLOAT(x, out=128), 2)
    assert_same(back, np.concatenate([up, -(2.0**exponents), list(edges.values())]))
    assert list(stored.view("u1")[241::4]) == [0b1, 0, 0b01101110, 0b11101111]


def tree_sum(x, span):
    x = x.reshape(-1, span)
    while x.shape[1] > 1:
        x = x[:, ::2] + x[:, 1::2]
    return x.ravel()


def with_index(x, index):
    return np.append(x[index], np.array(index, f"u{x.itemsize}").view(x.dtype))


REDUCTIONS = [
    (Function("ReduceSum(r, x, m)", "f16"), lambda x: tree_sum(masked(x, 45), 128)),
    (Function("Reduce<ReduceType::SUM>(r, x, m)", "i32 i16"), lambda x: [x[:45].sum()]),
    (Function("ReduceSum(r, x, m)", "i64", pairs=True), lambda x: [x[:45].sum()]),
    (Function("ReduceMax(r, x, m)", "f32"), lambda x: with_index(x, x[:45].argmax())),
    (
        Function("Reduce<ReduceType::MIN>(r, x, m)", "u16"),
        lambda x: with_index(x, x[:45].argmin()),
    ),
    (Function("ReduceDataBlock(r, x, m)", "f32"), lambda x: tree_sum(masked(x, 45), 8)),
    (
        Function("ReduceMaxWithDataBlock(r, x, m)", "f32"),
        lambda x: masked(x, 45, -np.inf).reshape(8, 8).max(1),
    ),
    (Function("PairReduceElem(r, x, m)", "f16"), lambda x: tree_sum(masked(x, 45), 2)),
]


@pytest.mark.parametrize(("function", "formula"), REDUCTIONS, ids=label)
def test_reductions(function, formula):
    dtype = DTYPES[function.types[1]]
    x = np.random.default_rng(0).uniform(
        1, 300, 256 // dtype.itemsize * function.registers
    )
    x = (x if dtype.kind == "u" else -x).astype(dtype)
    expected = formula(x)
    assert_same(function(x, n=45, out=len(expected) + 4), np.pad(expected, (0, 4)))


def zipped(x, y):
    return np.stack([x, y], 1).ravel()


def load(mode):
    return f"LoadAlign<T, LoadDist::DIST_{mode}>(r, pa)"


# What each gives for the 256 elements of a and b, in lanes of 16 bits; n is 100.
MOVES = [
    (load("BRC_B16").replace("pa", "pa + 3"), lambda a, b: np.full(128, a[3])),
    (load("US_B16"), lambda a, b: a[:64].repeat(2)),
    (load("DS_B16"), lambda a, b: a[::2]),
    (load("E2B_B16"), lambda a, b: a[:8].repeat(16)),
    (load("BLK"), lambda a, b: np.tile(a[:16], 8)),
    (load("UNPACK_B16"), lambda a, b: a[:64].astype("u4").view("u2")),
    (load("UNPACK4_B8"), lambda a, b: a[:32].view("u1").astype("u4").view("u2")),
    (load("DINTLV_B16").replace("(r", "(s, r"), lambda a, b: a[1::2]),
    ("DataCopy(r, pa, CreateAddrReg<T>(2, 16, 1, 32))", lambda a, b: a[64:192]),
    (
        "DataCopy<T, PostLiteral::POST_MODE_UPDATE>(s, pa, 48); DataCopy(r, pa)",
        lambda a, b: a[48:176],
    ),
    (
        "LoadAlign<T, DataCopyMode::DATA_BLOCK_COPY>(r, pa, 2, m)",
        lambda a, b: masked(a.reshape(8, 32)[:, :16].ravel(), 112),
    ),
    ("Load(r, pa + 5)", lambda a, b: a[5:133]),
    (
        "pa += 5; LoadUnAlignPre(u, pa); LoadUnAlign(s, u, pa, 70);"
        "LoadUnAlign(r, u, pa)",
        lambda a, b: a[75:203],
    ),
    ("Gather(r, pa, y, m)", lambda a, b: masked(a[b[:128]], 100)),
    ("Gather(r, (uint8_t*)pa, y, all)", lambda a, b: a.view("u1")[b[:128]]),
    ("Gather(r, x, y)", lambda a, b: a[b[:128] % 128]),
    ("Interleave(s, r, x, y)", lambda a, b: zipped(a[64:128], b[64:128])),
    ("DeInterleave(s, r, x, y)", lambda a, b: np.append(a[1:128:2], b[1:128:2])),
    (
        "Pack<T, uint32_t, HighLowPart::HIGHEST>(r, (RegTensor<uint32_t>&)x)",
        lambda a, b: np.pad(a[:128:2], (64, 0)),
    ),
    (
        "UnPack((RegTensor<int16_t>&)r, (RegTensor<int8_t>&)x)",
        lambda a, b: a[:64].view("i1").astype("i2").view("u2"),
    ),
    ("Unsqueeze(r, m)", lambda a, b: np.minimum(np.arange(128), 100)),
    (
        "Arange<int16_t, IndexOrder::DECREASE_ORDER>((RegTensor<int16_t>&)r, 4)",
        lambda a, b: np.arange(131, 3, -1),
    ),
    (
        "Duplicate(r, 1); Histograms<uint8_t, T, HistogramsBinType::BIN1, "
        "HistogramsType::ACCUMULATE>(r, (RegTensor<uint8_t>&)x, all)",
        lambda a, b: 1 + np.bincount(a[:128].view("u1"), minlength=256).cumsum()[128:],
    ),
    ("StoreAlign(pd, x, m)", lambda a, b: a[:100]),
    ("StoreAlign<T, StoreDist::DIST_PACK_B32>(pd, x, m)", lambda a, b: a[:100:2]),
    (
        "StoreAlign<T, StoreDist::DIST_INTLV_B16>(pd, x, y, m)",
        lambda a, b: zipped(a[:128], b[:128]),
    ),
    (
        "StoreAlign<T, StoreDist::DIST_FIRST_ELEMENT_B16>(pd + 1, x, m)",
        lambda a, b: [0, a[0]],
    ),
    (
        "StoreAlign<T, DataCopyMode::DATA_BLOCK_COPY>(pd, x, 2, m)",
        lambda a, b: np.pad(
            masked(a[:128], 100).reshape(8, 16), ((0, 0), (0, 16))
        ).ravel(),
    ),
    ("Store(pd + 3, x, 70)", lambda a, b: np.pad(a[:70], (3, 0))),
    (
        "++pd; int counts[] = {2, 3, 40, 128};"
        "for (int count : counts) StoreUnAlign(pd, x, u, count);"
        "StoreUnAlignPost(pd, u, 0)",
        lambda a, b: np.concatenate([[0], a[:2], a[:3], a[:40], a[:128]]),
    ),
    ("Scatter(pd, x, y, m)", lambda a, b: np.bincount(b[:100], a[:100])),
]


@pytest.mark.parametrize(
    ("function", "formula"),
    [(Function(code, "u16"), formula) for code, formula in MOVES],
    ids=label,
)
def test_moves(function, formula):
    a, b = lanes("u16", 0, 2), np.random.default_rng(0).permutation(256)
    expected = np.asarray(formula(a, b))
    actual = function(a, b, d=np.zeros(256), n=100)
    assert_same(actual, np.pad(expected, (0, 256 - len(expected))))


POSITIVES = Function(
    "ClearSpr<SpecialPurposeReg::AR>(); auto* next = pd + 1;"
    "for (uint16_t i = 0; i < 3; ++i) { LoadAlign(s, pa + 64 * i);"
    "Compares<T, CMPMODE::GT>(k, s, 0, all);"
    "Squeeze<T, Reg::GatherMaskMode::STORE_REG>(s, s, k); StoreUnAlign(next, s, u); }"
    "StoreUnAlignPost(next, u)",
    "i32",
    after="d.SetValue(0, GetSpr<SpecialPurposeReg::AR>())",
)


def test_squeeze_packs_a_stream_and_counts_its_bytes():
    x = lanes("i32", 0, 3)
    kept = x[x > 0]
    assert_same(POSITIVES(x, out=1 + len(kept)), np.append(kept.nbytes, kept))


WORDS = "".join(
    f"auto& {name}{half} = (RegTensor<uint32_t>&){name}.reg[{half}];"
    for name in "rxy"
    for half in (0, 1)
)


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (Function(WORDS + code, "u64", pairs=True), formula)
        for code, formula in [
            ("Add(k, r0, x0, y0, m); AddC(k, r1, x1, y1, k, m)", np.add),
            ("Sub(k, r0, x0, y0, m); SubC(k, r1, x1, y1, k, m)", np.subtract),
            ("Mull(r0, r1, x0, y0, m)", lambda x, y: (x % 2**32) * (y % 2**32)),
        ]
    ],
    ids=label,
)
def test_a_pair_holds_low_and_high_words(function, formula):
    x, y = lanes("u64", 0, 2), lanes("u64", 1, 2)
    assert_same(function(x, y), formula(x, y))

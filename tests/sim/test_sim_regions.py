"""The checker's verdict on two strided accesses is that of comparing them bytewise."""

from hypothesis import given, settings
from hypothesis import strategies as st
from sim_harness import run_kernel

from support import A2

patterns = st.tuples(
    st.integers(0, 60),  # start
    st.integers(1, 12),  # bursts
    st.integers(1, 6),  # bytes in each
    st.sampled_from([0, 1, 2, 3, 5, 6, 10, 11, 18, 30]),  # gap
)


def bytes_of(start, count, size, gap):
    return {start + i * (size + gap) + j for i in range(count) for j in range(size)}


@settings(max_examples=400)
@given(stores=st.lists(patterns, min_size=2, max_size=4), same_core=st.booleans())
def test_stores_conflict_exactly_when_they_share_a_byte(stores, same_core):
    numbers = [len(stores), *(number for store in stores for number in store)]
    blocks = 1 if same_core else len(stores)
    outcome = run_kernel("rules.asc", "strided_stores", A2, *numbers, blocks=blocks)

    written = set()
    for store in stores:
        shared = written & bytes_of(*store)
        if shared:
            assert outcome.kind == ("race" if same_core else "core-overlap")
            details = outcome.fault["details"]
            assert set() < set(range(details["begin"], details["end"])) <= shared
            return
        written |= bytes_of(*store)
    outcome.result()

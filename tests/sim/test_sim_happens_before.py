"""On random programs, the checker agrees with a plain statement of happens-before."""

import itertools
import random

import numpy as np
import pytest
from sim_harness import run_kernel

from support import A950

S, V, MTE2, MTE3, ALL = range(5)
SET, WAIT, BARRIER = range(4, 7)
ROUTES = list(itertools.permutations(range(4), 2))


class Model:
    """Keeps every access, and for each pipe the set of those known to be finished."""

    def __init__(self, soc):
        self.in_order = {S, V} if soc == A950 else {S}
        self.accesses = []
        self.finished = [set() for _ in range(4)]
        self.flags = {}

    def races(self, step):
        pipe, writes, blocks = self._access(step)
        return any(
            (writes or other_writes)
            and blocks & other_blocks
            and index not in self.finished[pipe]
            and not (pipe == other_pipe and pipe in self.in_order)
            for index, (other_pipe, other_writes, other_blocks) in enumerate(
                self.accesses
            )
        )

    def take(self, step):
        code, first, second = step[:3]
        if code == SET:
            self.flags[first, second] = self._so_far(first)
        elif code == WAIT:
            self._learn(second, self.flags.pop((first, second)))
        elif code == BARRIER and first == ALL:
            self._learn(S, set(range(len(self.accesses))))
        elif code == BARRIER and first not in self.in_order:
            self._learn(first, self._so_far(first))
        elif code != BARRIER:
            self.accesses.append(self._access(step))

    @staticmethod
    def _access(step):
        pipe, writes, start, count, gap = step
        return pipe, writes, {start + i * (gap + 1) for i in range(count)}

    def _so_far(self, pipe):
        own = {i for i, access in enumerate(self.accesses) if access[0] == pipe}
        return own | self.finished[pipe]

    def _learn(self, pipe, accesses):
        for learner in range(4) if pipe == S else [pipe]:
            self.finished[learner] |= accesses


def random_access(rng):
    pipe = rng.randrange(4)
    writes = {MTE2: 1, MTE3: 0}.get(pipe, rng.randrange(2))
    count = 1 if pipe == S else rng.randint(1, 4)
    return pipe, writes, rng.randrange(10), count, rng.randrange(3)


def random_sync(rng, model):
    if rng.random() < 0.1:
        return BARRIER, rng.choice([V, MTE2, MTE3, ALL]), 0, 0, 0
    route = rng.choice(ROUTES)
    return WAIT if route in model.flags else SET, *route, 0, 0


@pytest.mark.parametrize("seed", range(4))
def test_sound_programs_are_silent_until_one_racing_access_is_added(seed, soc):
    def verdict(steps):
        x = np.array([*steps, *[(-1,) * 5] * 8], np.int32)
        return run_kernel(
            "rules.asc", "steps", soc, x=x, out=1 << 16, auto_sync=False
        ).kind

    rng = random.Random(seed)
    for _ in range(25):
        model = Model(soc)
        steps = []
        while len(steps) < 120:
            step = random_access(rng) if rng.random() < 0.7 else random_sync(rng, model)
            if step[0] >= SET or not model.races(step):
                model.take(step)
                steps.append(step)
        waits = [(WAIT, *route, 0, 0) for route in model.flags]
        assert verdict(steps + waits) is None, steps
        for step in filter(model.races, [random_access(rng) for _ in range(4)]):
            assert verdict([*steps, step, *waits]) == "race", (steps, step)

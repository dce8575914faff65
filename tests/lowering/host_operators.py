"""Host code that Python can run too, as `function.body`, and operators that show it."""

# ruff: noqa: RUF005, RUF007

import math

import dslc.dsl as dl


@dl.function
def steps_to_one(n):
    steps = 0
    while n > 1:
        if n % 2 == 0:
            n //= 2
        else:
            n = 3 * n + 1
        steps += 1
    return steps


@dl.function
def of_ints(items, n):
    a, b = 0, 1
    for _ in range(n):
        a, b = b, a + b
    sums = [0]
    for item in items:
        sums.append(sums[-1] + item)
    changed = list(items) + [7]
    changed[-1] = n
    changed[0] += 100
    found = [a, b, steps_to_one(n), len(items), sum(items), math.prod(items[:3])]
    found += [max([n, *items]), min(items + [5]), n in items, items == [3, 1, 2]]
    found += [any(item > 2 for item in items), all(12 // k for k in items if k)]
    found += [all(k != 0 and 12 // k > 0 for k in items), 1 if items else 2]
    found += sums + changed + sorted(items) + sorted(items, reverse=True)
    found += items[::-1] + items[1::2] + items[-2:n] + list(reversed(items))
    found += [i * item for i, item in enumerate(items, 1) if item % 2]
    found += [late - early for early, late in zip(items, items[1:])]
    found += [i + j for i in range(len(items)) for j in range(i)]
    found += [k for k in range(n, -3, -4)] + [9] * (n % 3) + items * 2
    found += [math.gcd(n, 12), math.lcm(n, 6), math.isqrt(n * 1000003)]
    return [*found, (4, 5, 6)[n % 3], sum(k * k for k in range(300 * n))]


@dl.function
def of_floats(items, x):
    total = 0
    for item in items:
        total += item / 2
    found = [total, x // 0.75, x % 0.75, x // -2, x % -2, round(x), math.floor(x)]
    found += [math.ceil(x), math.trunc(x), math.exp(x), math.atan2(x, -1), math.erf(x)]
    found += [math.log(abs(x) + 1, 3), math.hypot(x, 2), math.copysign(2, x)]
    found += [math.degrees(x), math.isnan(x), math.isfinite(x), math.fmod(x, 2)]
    return found + [math.sqrt(item) for item in items] + [(0.5, 1.5)[len(items) % 2]]


@dl.operator("Ints")
def ints(y: dl.Out[dl.int32], items: list[int], n: int) -> None:
    found = of_ints(items, n)
    y.shape = (len(found), 2)
    for i, number in enumerate(found):
        y[i, 0] = number >> 20
        y[i, 1] = number & 0xFFFFF


@dl.operator("Floats")
def floats(y: dl.Out[dl.float32], items: list[float], x: float) -> None:
    found = of_floats(items, x)
    y.shape = (len(found),)
    for i, number in enumerate(found):
        y[i] = number


@dl.operator("Endless")
def endless(y: dl.Out[dl.float32], step: int) -> None:
    left = 10
    while left != 0:
        left -= step
    y.assign(dl.zeros((1,), y.dtype))

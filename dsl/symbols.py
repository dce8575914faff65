"""Python's operators, under the names that NumPy gives them."""

from .decorators import function
from .dtypes import Value


@function
def positive(x: Value) -> Value:
    """`+x`."""
    return +x


@function
def negative(x: Value) -> Value:
    """`-x`."""
    return -x


@function
def invert(x: Value) -> Value:
    """`~x`."""
    return ~x


@function
def add(x: Value, y: Value) -> Value:
    """`x + y`."""
    return x + y


@function
def subtract(x: Value, y: Value) -> Value:
    """`x - y`."""
    return x - y


@function
def multiply(x: Value, y: Value) -> Value:
    """`x * y`."""
    return x * y


@function
def divide(x: Value, y: Value) -> Value:
    """`x / y`."""
    return x / y


@function
def floor_divide(x: Value, y: Value) -> Value:
    """`x // y`."""
    return x // y


@function
def remainder(x: Value, y: Value) -> Value:
    """`x % y`."""
    return x % y


@function
def equal(x: Value, y: Value) -> Value:
    """`x == y`."""
    return x == y


@function
def not_equal(x: Value, y: Value) -> Value:
    """`x != y`."""
    return x != y


@function
def less(x: Value, y: Value) -> Value:
    """`x < y`."""
    return x < y


@function
def less_equal(x: Value, y: Value) -> Value:
    """`x <= y`."""
    return x <= y


@function
def greater(x: Value, y: Value) -> Value:
    """`x > y`."""
    return x > y


@function
def greater_equal(x: Value, y: Value) -> Value:
    """`x >= y`."""
    return x >= y


@function
def bitwise_and(x: Value, y: Value) -> Value:
    """`x & y`."""
    return x & y


@function
def bitwise_or(x: Value, y: Value) -> Value:
    """`x | y`."""
    return x | y


@function
def bitwise_xor(x: Value, y: Value) -> Value:
    """`x ^ y`."""
    return x ^ y


@function
def left_shift(x: Value, y: Value) -> Value:
    """`x << y`."""
    return x << y


@function
def right_shift(x: Value, y: Value) -> Value:
    """`x >> y`."""
    return x >> y

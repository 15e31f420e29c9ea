"""Sixteen numbers at a time, for kernels: vectors with + - * /, and the few operations across their lanes.

These are LLVM's portable vector types, so they become AVX-512, AVX2 or NEON, and give the same result on
each. Indices are not checked.
"""

import operator
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from lablda_core.compiled import kernel

LANES = 16

_INT = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


FLOATS = Vector(types.float32)


def padded(count: Any) -> Any:
    """`count` rounded up to whole vectors."""
    return -(-count // LANES) * LANES


@kernel
def aligned(count: int) -> np.ndarray:
    """Room for `count` floats that starts on a cache line, where whole vectors are quickest to store."""
    room = np.empty(count + LANES, np.float32)
    return room[LANES - np.int64(room.ctypes.data) // 4 % LANES :][:count]


def _numbers(values: Any) -> ir.Constant:
    return ir.Constant(ir.VectorType(_INT, LANES), list(values))


class _Call(NamedTuple):
    """An operation that is being compiled. Its arguments are found by their places."""

    context: Any
    builder: Any
    signature: Any
    arguments: Any

    @property
    def result_type(self) -> ir.Type:
        return self.context.get_value_type(self.signature.return_type)

    def cast(self, place: int, kind: types.Type) -> Any:
        return self.context.cast(self.builder, self.arguments[place], self.signature.args[place], kind)

    def spread(self, place: int, kind: types.Type) -> Any:
        """A number in every lane."""
        scalar = self.cast(place, kind)
        vector = self.builder.insert_element(ir.VectorType(scalar.type, LANES)(None), scalar, _INT(0))
        return self.builder.shuffle_vector(vector, vector, _numbers([0] * LANES))

    def address(self, place: int = 0) -> Any:
        """Of `array[index]`, which are the arguments at `place` and after it."""
        make = self.context.make_array(self.signature.args[place])
        array = make(self.context, self.builder, self.arguments[place])
        return self.builder.gep(array.data, [self.cast(place + 1, types.intp)])


def _operation(returns: Any) -> Callable[[Any], Callable[..., Any]]:
    """Make a function that emits LLVM callable from kernels. `returns` may depend on the first argument."""

    def declare(emit: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(emit)
        def typed(_: Any, *kinds: Any) -> Any:
            result = returns if isinstance(returns, types.Type) else returns(kinds[0])
            return result(*kinds), lambda *call: emit(_Call(*call), *call[-1])

        return intrinsic(typed)

    return declare


@_operation(lambda array: Vector(array.dtype))
def load(call: _Call, array: Any, index: Any) -> Any:
    """`array[index:index + LANES]`."""
    return call.builder.load(call.builder.bitcast(call.address(), call.result_type.as_pointer()), align=4)


@_operation(types.void)
def store(call: _Call, array: Any, index: Any, vector: Any) -> None:
    """`array[index:index + LANES] = vector`."""
    assert call.signature.args[0].dtype == call.signature.args[2].dtype
    call.builder.store(vector, call.builder.bitcast(call.address(), vector.type.as_pointer()), align=4)


@_operation(lambda array: Vector(array.dtype))
def gather(call: _Call, array: Any, base: Any, steps: Any, index: Any) -> Any:
    """`array[base + steps[index:index + LANES]]`, by plain loads, which beat the gather instruction."""
    builder, origin, first_step = call.builder, call.address(0), call.address(2)
    vector = call.result_type(None)
    for lane in map(_INT, range(LANES)):
        step = builder.load(builder.gep(first_step, [lane]))
        vector = builder.insert_element(vector, builder.load(builder.gep(origin, [step])), lane)
    return vector


@_operation(types.void)
def prefetch(call: _Call, array: Any, index: Any) -> None:
    """Start to bring `array[index]` into the cache."""
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(call.builder.module, kind, "llvm.prefetch.p0")
    address = call.builder.bitcast(call.address(), cgutils.voidptr_t)
    call.builder.call(function, [address, _INT(0), _INT(3), _INT(1)])


@_operation(FLOATS)
def floats(call: _Call, value: Any) -> Any:
    """A vector of integers as floats, or one number in every lane."""
    is_vector = isinstance(value.type, ir.VectorType)
    return call.builder.sitofp(value, call.result_type) if is_vector else call.spread(0, types.float32)


@_operation(Vector(types.int32))
def one_hot(call: _Call, lane: Any, amount: Any) -> Any:
    """Integers: `amount` in `lane`, if there is such a lane, and 0 elsewhere."""
    is_lane = call.builder.icmp_signed("==", call.spread(0, types.int32), _numbers(range(LANES)))
    return call.builder.select(is_lane, call.spread(1, types.int32), _numbers([0] * LANES))


@_operation(FLOATS)
def cumulative_sum(call: _Call, sums: Any) -> Any:
    """Running sums over the lanes, in four shifted additions."""
    for shift in (1, 2, 4, 8):
        shifted = _numbers(range(LANES - shift, 2 * LANES - shift))
        sums = call.builder.fadd(sums, call.builder.shuffle_vector(sums.type(None), sums, shifted))
    return sums


@_operation(FLOATS)
def total(call: _Call, sums: Any) -> Any:
    """The sum of the lanes, in every lane."""
    for distance in (1, 2, 4, 8):
        swapped = _numbers(lane ^ distance for lane in range(LANES))
        sums = call.builder.fadd(sums, call.builder.shuffle_vector(sums, sums, swapped))
    return sums


@_operation(lambda vector: vector)
def last_lane(call: _Call, vector: Any) -> Any:
    """The last lane's number, in every lane."""
    return call.builder.shuffle_vector(vector, vector, _numbers([LANES - 1] * LANES))


@_operation(lambda vector: vector)
def splice(call: _Call, left: Any, right: Any, lane: Any) -> Any:
    """`left` before `lane`, and `right` from there on."""
    is_before = call.builder.icmp_signed("<", _numbers(range(LANES)), call.spread(2, types.int32))
    return call.builder.select(is_before, left, right)


@_operation(lambda vector: vector.dtype)
def first(call: _Call, vector: Any) -> Any:
    """The number in lane 0."""
    return call.builder.extract_element(vector, _INT(0))


@_operation(types.int64)
def count_at_most(call: _Call, vector: Any, bounds: Any) -> Any:
    """In how many lanes `vector <= bounds`."""
    bits = call.builder.bitcast(call.builder.fcmp_ordered("<=", vector, bounds), ir.IntType(LANES))
    return call.builder.ctpop(call.builder.zext(bits, ir.IntType(64)))


@_operation(FLOATS)
def maximum(call: _Call, left: Any, right: Any) -> Any:
    """The larger number in each lane."""
    return call.builder.select(call.builder.fcmp_ordered(">", left, right), left, right)


def _define(operation: Any, on_floats: str, on_integers: str) -> None:
    @_operation(lambda vector: vector)
    def apply(call: _Call, left: Any, right: Any) -> Any:
        return getattr(call.builder, on_integers if left.type.element == _INT else on_floats)(left, right)

    @overload(operation)
    def on_vectors(left, right):  # type: ignore[no-untyped-def]  # numba wants it to match the lambda
        are_alike = isinstance(left, Vector) and left == right
        return (lambda left, right: apply(left, right)) if are_alike else None


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")

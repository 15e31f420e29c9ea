"""Sixteen numbers at a time, for kernels: vectors with + - * /, and the few operations across their lanes.

These are LLVM's portable vector types, so they become AVX-512, AVX2 or NEON, and give the same result on
each. Indices are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import models, overload, register_model

from lablda_core.compiled import kernel

LANES = 16

# numba supplies the first argument of each, which its type hints do not say.
intrinsic: Callable[[Any], Callable[..., Any]] = numba_intrinsic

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


def _spread(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, LANES), None), scalar, _INT(0))
    return builder.shuffle_vector(vector, vector, _numbers([0] * LANES))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, at: int = 0) -> Any:
    """Of `array[index]`, which are the arguments at `at` and after it."""
    array = context.make_array(signature.args[at])(context, builder, arguments[at])
    return builder.gep(
        array.data, [context.cast(builder, arguments[at + 1], signature.args[at + 1], types.intp)]
    )


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`array[index:index + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(
            builder.bitcast(_address(context, builder, signature, arguments), pointer), align=4
        )

    return Vector(array.dtype)(array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """`array[index:index + LANES] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, arguments[2].type.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(array, index, Vector(array.dtype)), emit


@intrinsic
def gather(typing: Any, array: Any, base: Any, steps: Any, index: Any) -> Any:
    """`array[base + steps[index:index + LANES]]`, by plain loads, which beat the gather instruction."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        origin, first_step = (_address(context, builder, signature, arguments, at) for at in (0, 2))
        vector = ir.Constant(context.get_value_type(signature.return_type), None)
        for lane in map(_INT, range(LANES)):
            step = builder.load(builder.gep(first_step, [lane]))
            vector = builder.insert_element(vector, builder.load(builder.gep(origin, [step])), lane)
        return vector

    return Vector(array.dtype)(array, base, steps, index), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.void(array, index), emit


@intrinsic
def floats(typing: Any, value: Any) -> Any:
    """A vector of integers as floats, or one number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(value, Vector):
            return builder.sitofp(arguments[0], context.get_value_type(FLOATS))
        return _spread(builder, context.cast(builder, arguments[0], value, types.float32))

    return FLOATS(value), emit


@intrinsic
def one_hot(typing: Any, lane: Any, amount: Any) -> Any:
    """Integers: `amount` in `lane`, if there is such a lane, and 0 elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, amounts = (
            _spread(builder, context.cast(builder, value, kind, types.int32))
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        return builder.select(
            builder.icmp_signed("==", lanes, _numbers(range(LANES))), amounts, _numbers([0] * LANES)
        )

    return Vector(types.int32)(lane, amount), emit


@intrinsic
def cumulative_sum(typing: Any, vector: Any) -> Any:
    """Running sums over the lanes, in four shifted additions."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        zeros = ir.Constant(sums.type, None)
        for shift in (1, 2, 4, 8):
            shifted = builder.shuffle_vector(zeros, sums, _numbers(range(LANES - shift, 2 * LANES - shift)))
            sums = builder.fadd(sums, shifted)
        return sums

    return FLOATS(FLOATS), emit


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for distance in (1, 2, 4, 8):
            sums = builder.fadd(
                sums, builder.shuffle_vector(sums, sums, _numbers(i ^ distance for i in range(LANES)))
            )
        return sums

    return FLOATS(FLOATS), emit


@intrinsic
def last_lane(typing: Any, vector: Any) -> Any:
    """The last lane's number, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.shuffle_vector(arguments[0], arguments[0], _numbers([LANES - 1] * LANES))

    return vector(vector), emit


@intrinsic
def splice(typing: Any, left: Any, right: Any, lane: Any) -> Any:
    """`left` before `lane`, and `right` from there on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cut = _spread(builder, context.cast(builder, arguments[2], lane, types.int32))
        return builder.select(builder.icmp_signed("<", _numbers(range(LANES)), cut), *arguments[:2])

    return left(left, left, lane), emit


@intrinsic
def first(typing: Any, vector: Any) -> Any:
    """The number in lane 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(arguments[0], _INT(0))

    return vector.dtype(vector), emit


@intrinsic
def count_at_most(typing: Any, vector: Any, bounds: Any) -> Any:
    """In how many lanes `vector <= bounds`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *arguments), ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(FLOATS, FLOATS), emit


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    """The larger number in each lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return FLOATS(FLOATS, FLOATS), emit


def _define(operation: Any, on_floats: str, on_integers: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, on_floats if left == FLOATS else on_integers)(*arguments)

        return left(left, right), emit

    @overload(operation)
    def on_vectors(left, right):  # type: ignore[no-untyped-def]  # numba wants it to match the lambda
        return (
            (lambda left, right: apply(left, right)) if isinstance(left, Vector) and left == right else None
        )


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")

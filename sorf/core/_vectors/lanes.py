"""Vector registers for numba.

A `Lanes` value is a fixed number of numbers that `+ - * / & ^ >>` and the functions here act on at once; a scalar
operand is spread over the lanes. LLVM maps it onto whatever registers the processor has, so each loop is written
once. `load` and `store` take a flat index into a C-contiguous array, and callers pad their buffers. As with numba's own
indexing, bounds are checked only under NUMBA_BOUNDSCHECK.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

type Lanes = Any

FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")

# How many images or descriptors a kernel holds side by side. Lanes never mix, so results do not depend on it.
WIDTH = 64 if "+avx512f" in FEATURES else 16


class LanesType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    order = list(picks)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    blank = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, given, lanes.dtype), ir.IntType(32)(0))
    return shuffle(builder, first, blank, [0] * lanes.count)


def call_llvm(builder: Any, name: str, *vectors: Any) -> Any:
    signature = ir.FunctionType(vectors[0].type, [vector.type for vector in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors)


def _address(context: Any, builder: Any, array: Any, given: Any, index: Any, lanes: LanesType) -> Any:
    fields = context.make_array(given)(context, builder, array)
    if config.BOUNDSCHECK:
        for end in (index, builder.add(index, index.type(lanes.count - 1))):
            cgutils.do_boundscheck(context, builder, end, fields.nitems)
    return builder.bitcast(builder.gep(fields.data, [index]), context.get_value_type(lanes).as_pointer())


def lanewise(emit: Callable[..., Any], *operands: Any) -> Any:
    """Type an operation on lanes and scalars; `emit(builder, is_float, *vectors)` writes its instructions."""
    lanes = [operand for operand in operands if isinstance(operand, LanesType)][-1]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = [
            _spread(context, builder, value, given, given if isinstance(given, LanesType) else lanes)
            for value, given in zip(values, signature.args, strict=True)
        ]
        return emit(builder, lanes.dtype == types.float32, *vectors)

    return lanes(*operands), generate


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """`array.flat[index : index + count]`; the count is a constant."""
    if array.layout != "C" or not isinstance(count, types.IntegerLiteral):
        return None
    lanes = LanesType(array.dtype, count.literal_value)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, values[0], array, values[1], lanes), align=1)

    return lanes(array, types.intp, count), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array.flat[index : index + count] = lanes`."""
    if array.layout != "C" or array.dtype != lanes.dtype:
        return None

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, values[0], array, values[1], lanes), align=1)

    return types.none(array, types.intp, lanes), generate


@intrinsic(prefer_literal=True)
def full(_: Any, value: Any, count: Any) -> Any:
    """The value in every lane, as float32 or int32."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    lanes = LanesType(types.float32 if isinstance(value, types.Float) else types.int32, count.literal_value)
    return lanes(value, count), lambda context, builder, _, values: _spread(context, builder, values[0], value, lanes)


def _define(symbol: Any, on_integers: str, on_floats: str = "") -> None:
    def emit(builder: Any, is_float: bool, left: Any, right: Any) -> Any:
        return getattr(builder, on_floats if is_float else on_integers)(left, right)

    apply = intrinsic(lambda _, left, right: lanewise(emit, left, right))

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba wants the two signatures to be identical
        if isinstance(left, LanesType) or isinstance(right, LanesType):
            return lambda left, right: apply(left, right)
        return None

    overload(symbol, inline="always")(choose)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "sdiv", "fdiv")
_define(operator.and_, "and_")
_define(operator.xor, "xor")
_define(operator.rshift, "ashr")


def _choose(builder: Any, _: bool, left: Any, right: Any, if_less: Any, otherwise: Any) -> Any:
    compare = builder.fcmp_ordered if isinstance(left.type.element, ir.FloatType) else builder.icmp_signed
    return builder.select(compare("<", left, right), if_less, otherwise)


@intrinsic
def where_less(_: Any, left: Any, right: Any, if_less: Any, otherwise: Any) -> Any:
    """`np.where(left < right, if_less, otherwise)`."""
    return lanewise(_choose, left, right, if_less, otherwise)


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    return lanewise(lambda builder, is_float, a, b: _choose(builder, is_float, a, b, a, b), left, right)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    return lanewise(lambda builder, is_float, a, b: _choose(builder, is_float, b, a, a, b), left, right)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend` on floats, in one instruction where the processor has it."""

    def emit(builder: Any, _: bool, *vectors: Any) -> Any:
        return call_llvm(builder, f"llvm.fmuladd.v{vectors[0].type.count}f32", *vectors)

    return lanewise(emit, left, right, addend)


@intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    return lanewise(lambda builder, _, vector: call_llvm(builder, f"llvm.sqrt.v{lanes.count}f32", vector), lanes)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, added in the same order on every processor. The count is a power of two."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) > 0:
            low, high = (shuffle(builder, vector, vector, range(start, start + half)) for start in (0, half))
            vector = (builder.fadd if lanes.dtype == types.float32 else builder.add)(low, high)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return lanes.dtype(lanes), generate


@intrinsic
def nonzero_bits(_: Any, lanes: Any) -> Any:
    """A uint64 whose bit `i` says that lane `i` of 64 floats is not zero."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        differs = builder.fcmp_unordered("!=", values[0], ir.Constant(values[0].type, None))
        return builder.bitcast(differs, ir.IntType(64))

    return types.uint64(lanes), generate


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """How many bits of a uint64 are set."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest set bit of a uint64 that is not zero."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(1))


@intrinsic
def convert(_: Any, lanes: Any, target: Any) -> Any:
    """Bytes or int32 to `np.float32`, or floats to an integer type by truncation. The values must fit."""
    result = LanesType(target.dtype, lanes.count)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        wanted, wide = context.get_value_type(result), ir.VectorType(ir.IntType(32), lanes.count)
        if result.dtype == types.float32:
            return (builder.sitofp if lanes.dtype.signed else builder.uitofp)(values[0], wanted)
        integers = builder.fptosi(values[0], wide)
        return integers if wanted == wide else builder.trunc(integers, wanted)

    return result(lanes, target), generate


def _rearranged(first: Any, picks: list[int]) -> Any:
    result = LanesType(first.dtype, len(picks))
    return result(first, first), lambda _, builder, __, values: shuffle(builder, *values, picks)  # type: ignore[call-arg]


@intrinsic
def join(_: Any, first: Any, second: Any) -> Any:
    """All of the first, then all of the second."""
    return _rearranged(first, list(range(2 * first.count)))


@intrinsic
def interleave(_: Any, first: Any, second: Any) -> Any:
    """first[0], second[0], first[1], second[1], ..."""
    return _rearranged(first, [lane + side * first.count for lane in range(first.count) for side in (0, 1)])


@intrinsic
def transpose16(_: Any, source: Any, at: Any, stride: Any, target: Any, target_at: Any, target_stride: Any) -> Any:
    """Copy a block of 16 × 16 items, transposed. Each block is given by its first flat index and its row stride."""
    if source.dtype != target.dtype or target.layout != "C":
        return None
    lanes = LanesType(source.dtype, 16)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        def row_at(array: Any, given: Any, first: Any, step: Any, row: int) -> Any:
            return _address(
                context, builder, array, given, builder.add(first, builder.mul(step, step.type(row))), lanes
            )

        rows = [builder.load(row_at(values[0], source, values[1], values[2], row), align=1) for row in range(16)]
        for size in (1, 2, 4, 8):  # swap the squares of this size that lie off the diagonal
            picks = [lane - size + 16 if lane & size else lane for lane in range(16)]
            rows = [
                shuffle(builder, rows[row & ~size], rows[row | size], [pick + (row & size) for pick in picks])
                for row in range(16)
            ]
        for row, vector in enumerate(rows):
            builder.store(vector, row_at(values[3], target, values[4], values[5], row), align=1)

    return types.none(source, types.intp, types.intp, target, types.intp, types.intp), generate

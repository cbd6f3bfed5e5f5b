"""Vectors of numbers, for use inside Numba kernels. LLVM lowers them to AVX-512, AVX2, SSE or NEON.

Numba vectorises long, simple loops by itself, but not short ones, byte shuffles or masks.
Offsets count elements of a contiguous array, whatever its shape. Nothing checks bounds: callers leave room.
In an operation on two values, the second may be a scalar, and is converted to the type of the first.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

BYTE_LANES = 64
TABLE_SIZE = 16
# Six vectors of floats of this size stay in registers.
FLOAT_BYTES = 256 if binding.get_host_cpu_features().get("avx512f") else 64

_INDEX, _WORD = ir.IntType(32), ir.IntType(64)
_FLOATS = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}
_X86_SHUFFLES = (("+avx512bw", 64, "llvm.x86.avx512.pshuf.b.512"), ("+avx2", 32, "llvm.x86.avx2.pshuf.b"))


def vector_instructions() -> str:
    features = binding.get_host_cpu_features()
    names = {"avx512bw": "AVX-512", "avx2": "AVX2"}
    return next((name for feature, name in names.items() if features.get(feature)), "128-bit vectors")


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"vector({dtype} x {lanes})")

    @property
    def llvm(self) -> Any:
        return ir.VectorType(_FLOATS.get(self.dtype) or ir.IntType(self.dtype.bitwidth), self.lanes)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _call(builder: Any, name: str, *values: Any) -> Any:
    """An LLVM intrinsic that returns its first argument's type, for which `name` may have a {} to fill."""
    kind = values[0].type
    name = name.format(f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else kind)
    signature = ir.FunctionType(kind, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _pick(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes))


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: _Vector) -> Any:
    """A scalar in every lane, or a vector's lanes made narrower or wider."""
    if not isinstance(kind, _Vector):
        scalar = context.cast(builder, value, kind, wanted.dtype)
        one = builder.insert_element(ir.Constant(wanted.llvm, None), scalar, _INDEX(0))
        return _pick(builder, one, one, [0] * wanted.lanes)
    if kind.dtype.bitwidth >= wanted.dtype.bitwidth:
        return builder.trunc(value, wanted.llvm)
    return (builder.sext if kind.dtype.signed else builder.zext)(value, wanted.llvm)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: int) -> Any:
    """Pointer to `lanes` elements, from the (array, offset) that open the arguments."""
    kind = signature.args[0]
    if kind.layout != "C":
        raise TypeError("vectors need a contiguous array")
    start = builder.gep(context.make_array(kind)(context, builder, arguments[0]).data, [arguments[1]])
    return builder.bitcast(start, _Vector(kind.dtype, lanes).llvm.as_pointer())


def _load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes.literal_value), align=1)

    return _Vector(array.dtype, lanes.literal_value)(array, types.intp, lanes), emit


def _load_floats(_: Any, array: Any, offset: Any) -> Any:
    lanes = 8 * FLOAT_BYTES // array.dtype.bitwidth

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes), align=1)

    return _Vector(array.dtype, lanes)(array, types.intp), emit


def _store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value = _convert(context, builder, arguments[2], vector, _Vector(array.dtype, vector.lanes))
        builder.store(value, _address(context, builder, signature, arguments, vector.lanes), align=1)

    return types.void(array, types.intp, vector), emit


def _splat(_: Any, value: Any, lanes: Any) -> Any:
    vector = _Vector(value, lanes.literal_value)

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _convert(context, builder, arguments[0], value, vector)

    return vector(value, lanes), emit


def _shuffle(builder: Any, table: Any, indices: Any, instruction: str | None) -> Any:
    lanes = indices.type.count
    if instruction:
        repeated = _pick(builder, table, table, [lane % TABLE_SIZE for lane in range(lanes)])
        return _call(builder, instruction, repeated, indices)
    # LLVM recognises this lane-by-lane form, where the processor has an instruction for it.
    result = ir.Constant(indices.type, None)
    for lane in map(_INDEX, range(lanes)):
        entry = builder.extract_element(table, builder.extract_element(indices, lane))
        result = builder.insert_element(result, entry, lane)
    return result


def _lookup(_: Any, tables: Any, offset: Any, indices: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        available = context.codegen().magic_tuple()[2].split(",")
        width, instruction = next(((w, name) for need, w, name in _X86_SHUFFLES if need in available), (16, None))
        table = builder.load(_address(context, builder, signature, arguments, TABLE_SIZE), align=1)
        parts = [
            _shuffle(builder, table, _pick(builder, arguments[2], arguments[2], [*range(at, at + width)]), instruction)
            for at in range(0, BYTE_LANES, width)
        ]
        while len(parts) > 1:
            width *= 2
            parts = [_pick(builder, a, b, [*range(width)]) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return indices(tables, types.intp, indices), emit


def _transpose(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    side = lanes.literal_value

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = _address(context, builder, signature, arguments, side)
        addresses = [builder.gep(first, [_INDEX(row)]) for row in range(side)]
        rows = [builder.load(address, align=1) for address in addresses]
        zipped = [lane // 2 + lane % 2 * side for lane in range(2 * side)]
        for _ in range(side.bit_length() - 1):
            pairs = zip(rows[: side // 2], rows[side // 2 :], strict=True)
            rows = [_pick(builder, a, b, half) for a, b in pairs for half in (zipped[:side], zipped[side:])]
        for row, address in zip(rows, addresses, strict=True):
            builder.store(row, address, align=1)

    return types.void(array, types.intp, lanes), emit


def _binary(build: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    def define(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return build(builder, arguments[0], _convert(context, builder, arguments[1], b, a))

        return (result or a)(a, b), emit

    return intrinsic(define)


def _comparison(operator: str) -> Any:
    return _binary(lambda builder, a, b: builder.bitcast(builder.icmp_unsigned(operator, a, b), _WORD), types.uint64)


def _multiply_add(_: Any, total: Any, vector: Any, factor: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        spread = _convert(context, builder, arguments[2], factor, vector)
        return _call(builder, "llvm.fmuladd.{}", arguments[1], spread, arguments[0])

    return total(total, vector, factor), emit


def _count_ones(_: Any, vector: Any) -> Any:
    return vector(vector), lambda _context, builder, _signature, values: _call(builder, "llvm.ctpop.{}", *values)


def _trailing_zeros(_: Any, word: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), emit


load = intrinsic(prefer_literal=True)(_load)  # (array, offset, lanes)
load_floats = intrinsic(_load_floats)  # (array, offset): FLOAT_BYTES of them
store = intrinsic(_store)  # (array, offset, vector)
splat = intrinsic(prefer_literal=True)(_splat)  # (NumPy scalar, lanes)
lookup = intrinsic(_lookup)  # (bytes, offset, 64 indices below 16): bytes[offset + index] in every lane
transpose = intrinsic(prefer_literal=True)(_transpose)  # (array, offset, side): a square, in place

add = _binary(ir.IRBuilder.add)
subtract = _binary(ir.IRBuilder.sub)
saturating_add = _binary(lambda builder, a, b: _call(builder, "llvm.uadd.sat.{}", a, b))
bitwise_and = _binary(ir.IRBuilder.and_)
bitwise_or = _binary(ir.IRBuilder.or_)
shift_left = _binary(ir.IRBuilder.shl)
shift_right = _binary(ir.IRBuilder.lshr)
count_ones = intrinsic(_count_ones)
multiply_add = intrinsic(_multiply_add)  # (total, vector, factor), of floats; the operations above are on integers

# Of 64 unsigned lanes. Lane i becomes bit i of a word.
equal = _comparison("==")
at_most = _comparison("<=")
at_least = _comparison(">=")
trailing_zeros = intrinsic(_trailing_zeros)  # of such a word; 64 for none set

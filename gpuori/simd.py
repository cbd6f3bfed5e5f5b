"""Vectors of 64 bytes and bit counting, for use inside Numba kernels.

LLVM lowers these to AVX-512, AVX2, SSE or NEON. Nothing here checks bounds: a caller leaves room for a whole vector.
Numba does not notice a change to this file in kernels that it has cached; `make` clears that cache.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64
TABLE_SIZE = 16

_BYTE, _INDEX, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_BYTE, LANES)
_X86_SHUFFLES = (("+avx512bw", 64, "llvm.x86.avx512.pshuf.b.512"), ("+avx2", 32, "llvm.x86.avx2.pshuf.b"))


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_vector = _VectorType("bytes64")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _call(builder: Any, name: str, *values: Any) -> Any:
    signature = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _pick(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: int) -> Any:
    """Pointer to `lanes` bytes, from the (array, offset) that open the arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), ir.VectorType(_BYTE, lanes).as_pointer())


def _is_bytes(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.uint8 and array.layout == "C"


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The 64 bytes at `offset` of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, LANES), align=1)

    return (_vector(array, types.intp), emit) if _is_bytes(array) else None


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, LANES), align=1)

    return (types.void(array, types.intp, _vector), emit) if _is_bytes(array) else None


@intrinsic
def splat(_: Any, byte: Any) -> Any:
    """One byte in every lane."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        one = builder.insert_element(ir.Constant(_VECTOR, None), arguments[0], _INDEX(0))
        return _pick(builder, one, one, [0] * LANES)

    return _vector(types.uint8), emit


def _shuffle(builder: Any, table: Any, indices: Any, instruction: str | None) -> Any:
    lanes = indices.type.count
    if instruction:
        return _call(
            builder, instruction, _pick(builder, table, table, [i % TABLE_SIZE for i in range(lanes)]), indices
        )
    # LLVM recognises this lane-by-lane form, where the processor has an instruction for it.
    result = ir.Constant(indices.type, None)
    for lane in map(_INDEX, range(lanes)):
        entry = builder.extract_element(table, builder.extract_element(indices, lane))
        result = builder.insert_element(result, entry, lane)
    return result


@intrinsic
def lookup(_: Any, tables: Any, offset: Any, indices: Any) -> Any:
    """`tables[offset + index]` in every lane, for indices below 16."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        available = context.codegen().magic_tuple()[2].split(",")
        width, instruction = next(((w, name) for need, w, name in _X86_SHUFFLES if need in available), (16, None))
        table = builder.load(_address(context, builder, signature, arguments, TABLE_SIZE), align=1)
        parts = [
            _shuffle(builder, table, _pick(builder, arguments[2], arguments[2], [*range(at, at + width)]), instruction)
            for at in range(0, LANES, width)
        ]
        while len(parts) > 1:
            width *= 2
            parts = [_pick(builder, a, b, [*range(width)]) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]

    return (_vector(tables, types.intp, _vector), emit) if _is_bytes(tables) else None


def _operation(signature: Any, build: Callable[..., Any]) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return build(builder, *arguments)

    def unary(_: Any, a: Any) -> Any:
        return signature, emit

    def binary(_: Any, a: Any, b: Any) -> Any:
        return signature, emit

    return intrinsic(unary if len(signature.args) == 1 else binary)


def _comparison(operator: str) -> Any:
    """Lane i of the comparison becomes bit i of a word."""
    return _operation(
        types.uint64(_vector, _vector),
        lambda builder, a, b: builder.bitcast(builder.icmp_unsigned(operator, a, b), _WORD),
    )


bitwise_and = _operation(_vector(_vector, _vector), lambda builder, a, b: builder.and_(a, b))
saturating_add = _operation(
    _vector(_vector, _vector), lambda builder, a, b: _call(builder, "llvm.uadd.sat.v64i8", a, b)
)
equal = _comparison("==")
at_most = _comparison("<=")
count_ones = _operation(types.int64(types.uint64), lambda builder, word: builder.ctpop(word))
trailing_zeros = _operation(types.int64(types.uint64), lambda builder, word: builder.cttz(word, cgutils.false_bit))

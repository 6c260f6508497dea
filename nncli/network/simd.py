"""A Numba type for a few numbers that the processor handles with one instruction.

A `Pack` behaves like a number: `1 / (1 + u)` works on each of its elements, and a plain number
beside it takes its precision. So the formulas elsewhere read as formulas, and vectorise whatever
the compiler's own heuristics would have decided. Nothing here is about neural networks.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32
SLACK = 32  # spare elements after a buffer, since a pack may reach past the last one in use

Pack = Any  # these two exist only in compiled code
Pointer = Any


class PackType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Pack({dtype}, {count})")


@register_model(PackType)
class PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: PackType) -> None:
        element = manager.lookup(pack.dtype).get_value_type()
        super().__init__(manager, pack, ir.VectorType(element, pack.count))


def _pack_among(kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, PackType)), None)


def _packed(context: Any, builder: Any, pack: PackType, kinds: Any, values: Any) -> list[Any]:
    """The values as packs: a plain number is repeated in every element."""
    empty = context.get_value_type(pack)(ir.Undefined)
    first = ir.VectorType(cgutils.int32_t, pack.count)(None)
    packs = []
    for kind, value in zip(kinds, values, strict=True):
        if not isinstance(kind, PackType):
            number = context.cast(builder, value, kind, pack.dtype)
            one = builder.insert_element(empty, number, cgutils.int32_t(0))
            value = builder.shuffle_vector(one, empty, first)
        packs.append(value)
    return packs


def _define(symbol: Any, emit: Callable[..., Any], compares: bool = False) -> None:
    """Give packs a binary operator."""

    @type_callable(symbol)
    def infer(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            pack = _pack_among((left, right))
            return PackType(types.boolean, pack.count) if pack and compares else pack

        return result

    @lower_builtin(symbol, PackType, PackType)
    @lower_builtin(symbol, PackType, types.Number)
    @lower_builtin(symbol, types.Number, PackType)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = signature.args
        return emit(builder, *_packed(context, builder, _pack_among(kinds), kinds, values))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.lt, lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_define(operator.gt, lambda builder, a, b: builder.fcmp_ordered(">", a, b), compares=True)


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, in one instruction where the processor has it."""
    pack = _pack_among((a, b, c))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(pack)
        name = f"llvm.fmuladd.v{pack.count}f{pack.dtype.bitwidth}"
        kind = ir.FunctionType(vector, [vector] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(function, _packed(context, builder, pack, signature.args, values))

    return pack(a, b, c), emit


@intrinsic
def where(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """Element by element, `yes` where the condition holds and `no` elsewhere."""
    pack = _pack_among((yes, no))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choices = _packed(context, builder, pack, signature.args[1:], values[1:])
        return builder.select(values[0], *choices)

    return pack(condition, yes, no), emit


@intrinsic
def filled(typing: Any, like: Any, number: Any) -> Any:
    """A pack of the same type as `like` that holds one number throughout."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _packed(context, builder, like, signature.args[1:], values[1:])[0]

    return like(like, number), emit


@intrinsic
def bit_width(typing: Any, holder: Any) -> Any:
    """64 or 32: the precision of a pack or a pointer, as a constant."""
    bits = holder.dtype.bitwidth
    return types.intp(holder), lambda context, *_: context.get_constant(types.intp, bits)


@intrinsic
def shift_bits(typing: Any, pack: Any, places: Any) -> Any:
    """Each element's bit pattern moved to the left, and read as a number again."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = PackType(types.Integer.from_bitwidth(pack.dtype.bitwidth), pack.count)
        [by] = _packed(context, builder, whole, signature.args[1:], values[1:])
        shifted = builder.shl(builder.bitcast(values[0], by.type), by)
        return builder.bitcast(shifted, values[0].type)

    return pack(pack, places), emit


@intrinsic
def pointer(typing: Any, source: Any, offset: Any) -> Any:
    """The address of element `offset` of a contiguous array, or that far on from a pointer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = values[0]
        if isinstance(source, types.Array):
            start = context.make_array(source)(context, builder, start).data
        return builder.gep(start, [values[1]])

    return types.CPointer(source.dtype)(source, types.intp), emit


def loader(count: int = 0, size: int = 0) -> Any:
    """A function `load(pointer, offset)` for packs of `count` elements, or of `size` bytes."""

    @intrinsic
    def load(typing: Any, source: Any, offset: Any) -> Any:
        pack = PackType(source.dtype, count or size * 8 // source.dtype.bitwidth)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            vector = context.get_value_type(pack).as_pointer()
            address = builder.bitcast(builder.gep(values[0], [values[1]]), vector)
            return builder.load(address, align=1)

        return pack(source, types.intp), emit

    return load


load = loader(size=64)


@intrinsic
def length(typing: Any, pack: Any) -> Any:
    """The number of elements in a pack, as a constant."""
    return types.intp(pack), lambda context, *_: context.get_constant(types.intp, pack.count)


def _first(builder: Any, size: int, count: Any) -> Any:
    """A mask of `size` elements, true in the first `count`."""
    places = ir.VectorType(cgutils.int32_t, size)
    one = builder.insert_element(places(None), builder.trunc(count, places.element), count.type(0))
    return builder.icmp_signed(
        "<", places(list(range(size))), builder.shuffle_vector(one, one, places(None))
    )


@intrinsic
def among_first(typing: Any, like: Any, count: Any) -> Any:
    """A condition for `where` that holds in the first `count` elements."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _first(builder, like.count, values[1])

    return PackType(types.boolean, like.count)(like, types.intp), emit


def _store(builder: Any, address: Any, pack: Any) -> None:
    builder.store(pack, builder.bitcast(address, pack.type.as_pointer()), align=1)


@intrinsic
def store(typing: Any, target: Any, offset: Any, pack: Any) -> Any:
    """Write a pack at `offset` elements from a pointer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _store(builder, builder.gep(values[0], [values[1]]), values[2])

    return types.void(target, types.intp, pack), emit


@intrinsic
def store_first(typing: Any, target: Any, offset: Any, pack: Any, count: Any) -> Any:
    """Like `store`, for the first `count` elements only."""
    # Only AVX-512 has a masked store that is fast on every make of processor.
    has_mask = pack.count * pack.dtype.bitwidth == 8 * REGISTER_BYTES == 512

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, vector, wanted = builder.gep(values[0], [values[1]]), values[2], values[3]
        whole = builder.icmp_signed(">=", wanted, wanted.type(pack.count))
        with builder.if_else(whole) as (all_of_it, part_of_it):
            with all_of_it:
                _store(builder, address, vector)
            with part_of_it:
                (masked if has_mask else one_by_one)(builder, address, vector, wanted)

    def masked(builder: Any, address: Any, vector: Any, wanted: Any) -> None:
        values = vector, address, cgutils.int32_t(1), _first(builder, pack.count, wanted)
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        name = f"llvm.masked.store.v{pack.count}f{pack.dtype.bitwidth}.p0"
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    def one_by_one(builder: Any, address: Any, vector: Any, wanted: Any) -> None:
        for index in map(wanted.type, range(pack.count - 1)):
            with builder.if_then(builder.icmp_signed("<", index, wanted)):
                builder.store(builder.extract_element(vector, index), builder.gep(address, [index]))

    return types.void(target, types.intp, pack, types.intp), emit


@intrinsic
def prefetch(typing: Any, source: Any) -> Any:
    """Ask for the memory at a pointer to be brought into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep, as_data = map(cgutils.int32_t, (0, 3, 1))
        address = builder.bitcast(values[0], cgutils.voidptr_t)
        builder.call(function, [address, for_reading, keep, as_data])

    return types.void(source), emit


@intrinsic
def total(typing: Any, pack: Any) -> Any:
    """The sum of a pack's elements as a float64: one half plus the other, again and again."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        terms = values[0]
        while half := terms.type.count // 2:
            places = ir.VectorType(cgutils.int32_t, half)
            halves = (places(list(range(start, start + half))) for start in (0, half))
            terms = builder.fadd(*(builder.shuffle_vector(terms, terms, each) for each in halves))
        result = builder.extract_element(terms, cgutils.int32_t(0))
        return context.cast(builder, result, pack.dtype, types.float64)

    return types.float64(pack), emit

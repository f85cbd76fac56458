"""Makes row functions take a variant or a mapping that small arrays would not get."""

from contextlib import contextmanager
from unittest import mock

from gmem.compiler.rows import Bounds, RowModule
from gmem.runtime import library, rows


@contextmanager
def many_rows():
    """Calls get the variant for their length and a million rows."""

    def get_bounds(call, can_allocate=True):
        return Bounds(*library.load().gmemGetRowBounds(10**6, call.length).limits, False)

    with mock.patch.object(rows, "_get_bounds", get_bounds):
        yield


@contextmanager
def mapping(text, shortest, longest):
    """Functions that are new get this mapping, and these bounds on their length."""
    spell = RowModule.spell

    def spell_with_mapping(*arguments):
        return spell(*arguments).replace("min_length", f"mapping = {text}, min_length")

    with (
        mock.patch.object(RowModule, "spell", spell_with_mapping),
        mock.patch.object(rows, "_get_bounds", return_value=Bounds(shortest, longest, 2**40, True)),
    ):
        yield

"""Selection of nearest neighbours from tiles of inner products."""

from fastsets._core.compiler import inner, jit
from fastsets.typing import Array, Ints

#: For each row: its neighbours' closeness, descending; their indices; and the last closeness
#: again, as the bar that a newcomer must beat.
type Shortlists = tuple[Array, Ints, Array]
_STRETCH = 64


@inner
def _insert(lists: Shortlists, row: int, value: float, index: int) -> None:
    closeness, indices, bars = lists
    place = closeness.shape[1] - 1
    while place > 0 and closeness[row, place - 1] < value:
        closeness[row, place] = closeness[row, place - 1]
        indices[row, place] = indices[row, place - 1]
        place -= 1
    closeness[row, place] = value
    indices[row, place] = index
    bars[row] = closeness[row, closeness.shape[1] - 1]


@jit(_nrt=False)
def keep_nearest(
    tile: Array,
    first_row: int,
    first_column: int,
    mirrored: bool,
    of_rows: Shortlists,
    of_columns: Shortlists,
) -> None:
    """Merge a tile of negated squared distances into the shortlists of its rows.

    A ``mirrored`` tile also serves, as its own transpose, the shortlists of its columns.
    """
    n_rows, n_columns = tile.shape
    row_bars, column_bars = of_rows[2], of_columns[2][first_column:]
    for i in range(n_rows):
        row = first_row + i
        values = tile[i]
        # Few entries qualify, so a vectorised test lets most stretches be passed over.
        for start in range(0, n_columns, _STRETCH):
            stretch = values[start : start + _STRETCH]
            bar = row_bars[row]
            wanted = False
            for j in range(len(stretch)):
                wanted |= stretch[j] > bar
            if wanted:
                for j in range(len(stretch)):
                    if stretch[j] > row_bars[row]:
                        _insert(of_rows, row, stretch[j], first_column + start + j)
            if mirrored:
                others = column_bars[start : start + _STRETCH]
                wanted = False
                for j in range(len(stretch)):
                    wanted |= stretch[j] > others[j]
                if wanted:
                    for j in range(len(stretch)):
                        if stretch[j] > others[j]:
                            _insert(of_columns, first_column + start + j, stretch[j], row)

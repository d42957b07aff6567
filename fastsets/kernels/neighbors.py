"""Selection of nearest neighbours from tiles of inner products."""

from fastsets.kernels.runtime import inner, jit
from fastsets.typing import Array, Ints


@inner
def _insert(
    closeness: Array, indices: Ints, bars: Array, row: int, value: float, index: int
) -> None:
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
    closeness: Array,
    indices: Ints,
    bars: Array,
) -> None:
    """Merge a tile of negated squared distances into each row's sorted list of neighbours.

    ``bars`` repeats the last column of ``closeness``, which a newcomer must beat. A ``mirrored``
    tile also serves as its own transpose.
    """
    n_rows, n_columns = tile.shape
    column_bars = bars[first_column:]
    for i in range(n_rows):
        row = first_row + i
        values = tile[i]
        # Few entries qualify, so a vectorised count lets most stretches be passed over.
        for start in range(0, n_columns, 64):
            stretch = values[start : start + 64]
            bar = bars[row]
            wanted = False
            for j in range(len(stretch)):
                wanted |= stretch[j] > bar
            if wanted:
                for j in range(len(stretch)):
                    if stretch[j] > bars[row]:
                        _insert(closeness, indices, bars, row, stretch[j], first_column + start + j)
            if mirrored:
                others = column_bars[start : start + 64]
                wanted = False
                for j in range(len(stretch)):
                    wanted |= stretch[j] > others[j]
                if wanted:
                    for j in range(len(stretch)):
                        if stretch[j] > others[j]:
                            _insert(
                                closeness, indices, bars, first_column + start + j, stretch[j], row
                            )

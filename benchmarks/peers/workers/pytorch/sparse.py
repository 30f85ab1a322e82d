"""A batch's distinct ids, and a table of rows trained by Adagrad.

NumPy does the steps at which it is several times faster than PyTorch, on the same memory:
sorting, and moving whole rows.
"""

import numpy as np
import torch
from torch.nn.functional import embedding_bag

LEARNING_RATE = 0.05
INITIAL_ACCUMULATOR = 3.0
INITIAL_STD = 0.01


class BatchIds:
    """Deduplicates ids of shape [examples, fields]. No id may occur in two fields.

    Sorting by id lets embedding_bag sum the gradients, which is much faster than index_add_.
    """

    def __init__(self, ids: np.ndarray, table_rows: int) -> None:
        examples, fields = ids.shape
        # An id and its example share a word, as sorting values is far faster than an argsort.
        example_bits = (examples - 1).bit_length()
        word = np.int32 if table_rows << example_bits <= 2**31 else np.int64
        packed = ids.T.astype(word, order="C")
        packed <<= example_bits
        packed |= np.arange(examples, dtype=word)
        packed.sort()

        sorted_ids = packed.ravel() >> example_bits
        is_first = np.ones(ids.size, dtype=bool)
        np.not_equal(sorted_ids[1:], sorted_ids[:-1], out=is_first[1:])
        starts = np.flatnonzero(is_first)
        packed &= (1 << example_bits) - 1

        self.all = torch.from_numpy(ids)
        self.distinct = sorted_ids.take(starts).astype(np.int64)
        self._fields = fields
        self._examples = torch.from_numpy(packed)
        self._starts = torch.from_numpy(starts.astype(word))

    def sum_over_examples(self, values: torch.Tensor) -> torch.Tensor:
        """[examples, width] -> [distinct ids, width]"""
        return embedding_bag(self._examples.view(-1), values, self._starts, mode="sum")

    def sum_over_cells(self, values: torch.Tensor) -> torch.Tensor:
        """[examples * fields, width] -> [distinct ids, width]"""
        field = torch.arange(self._fields, dtype=self._examples.dtype).unsqueeze(1)
        cells = field.add(self._examples, alpha=self._fields)
        return embedding_bag(cells.view(-1), values, self._starts, mode="sum")


class Table:
    """Rows of floats that an id selects."""

    def __init__(self, rows: int, width: int, value: float) -> None:
        # NumPy asks for huge pages, but does not align to a cache line.
        memory = np.full(rows * width + 16, value, dtype=np.float32)
        start = -memory.ctypes.data % 64 // memory.itemsize
        self._array = memory[start : start + rows * width].reshape(rows, width)
        self._whole_rows = self._array.view(f"V{width * memory.itemsize}").ravel()
        self.tensor = torch.from_numpy(self._array)

    def pool(self, ids: BatchIds) -> torch.Tensor:
        """The sum of each example's rows."""
        return embedding_bag(ids.all, self.tensor, mode="sum")

    def read(self, ids: BatchIds) -> torch.Tensor:
        """The rows of the distinct ids."""
        if self.tensor.shape[1] == 1:
            return torch.from_numpy(self._array.take(ids.distinct, axis=0))
        return self.tensor.index_select(0, torch.from_numpy(ids.distinct))

    def write(self, ids: BatchIds, rows: torch.Tensor) -> None:
        if self.tensor.shape[1] == 1:
            self._array.ravel()[ids.distinct] = rows.numpy().ravel()
        else:
            self._whole_rows.put(ids.distinct, rows.numpy().view(self._whole_rows.dtype))


class AdagradTable(Table):
    """Row 0, for ids that training never sees, is zero."""

    def __init__(
        self,
        rows: int,
        width: int,
        rate: float = LEARNING_RATE,
        accumulator: float = INITIAL_ACCUMULATOR,
        std: float = INITIAL_STD,
    ) -> None:
        super().__init__(rows, width, 0)
        self.tensor[1:].normal_(std=std)
        self._rate = rate
        self._accumulators = Table(rows, width, accumulator)
        self._step = torch.ones(())  # Matters only to a decaying rate.

    def update(self, ids: BatchIds, rows: torch.Tensor, gradient: torch.Tensor) -> None:
        """Steps `rows`, which came from read(ids), in place, and stores them."""
        accumulators = self._accumulators.read(ids)
        torch._fused_adagrad_(
            [rows],
            [gradient],
            [accumulators],
            [self._step],
            lr=self._rate,
            lr_decay=0,
            weight_decay=0,
            eps=1e-10,
            maximize=False,
        )
        self._accumulators.write(ids, accumulators)
        self.write(ids, rows)

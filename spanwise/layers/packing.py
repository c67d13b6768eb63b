"""Moves tensors between the padded `[batch, length]` layout and denser ones.

B = batch, L = length in pieces, P = real pieces in the batch, U = most units in a row,
N = attention heads, D = size of a head, H = N * D.
"""

from __future__ import annotations

from typing import Any, Callable

from spanwise.compat import shape_of, tf

Move = Callable[[tf.Tensor], tf.Tensor]


class PiecePacking:
    """Holds a batch's real pieces as one `[P, H]` matrix, so no product is spent on padding."""

    def __init__(self, input_mask: tf.Tensor, num_heads: int, is_training: bool) -> None:
        self.batch, self.length = shape_of(input_mask)
        self._num_heads = num_heads
        self._is_training = is_training
        self._mask = tf.cast(input_mask, tf.float32)  # [B, L]
        flat_mask = tf.reshape(tf.cast(input_mask, tf.int32), [-1])
        self._cells = tf.cast(tf.where(flat_mask > 0)[:, 0], tf.int32)  # [P], into B * L
        # A padding cell points at some real piece: attention masks it, and `unpack` zeroes it.
        rows = tf.maximum(tf.cumsum(flat_mask) - 1, 0)
        self._rows = tf.reshape(rows, [self.batch, self.length])  # [B, L], into P
        # One gather both unpacks and splits into heads, which saves a transpose each way.
        heads = tf.range(num_heads)
        self._head_rows = self._rows[:, None, :] * num_heads + heads[None, :, None]  # [B, N, L]
        self.positions = self._cells % self.length  # [P]
        first_cells = (self._cells - self.positions) * num_heads + self.positions
        self._head_cells = first_cells[:, None] + heads[None, :] * self.length  # [P, N]

    def pack(self, padded: tf.Tensor) -> tf.Tensor:
        """`[B, L]` to `[P]`."""
        return tf.gather(tf.reshape(padded, [-1]), self._cells)

    def unpack(self, packed: tf.Tensor) -> tf.Tensor:
        """`[P, H]` to `[B, L, H]`, with zeros for padding."""
        return tf.gather(packed, self._rows) * self._mask[:, :, None]

    def to_heads(self, packed: tf.Tensor) -> tf.Tensor:
        """`[P, H]` to `[B, N, L, D]`. Padding holds finite junk, which the caller must not use."""
        return self._move(packed, self._split_heads, self._merge_heads)

    def from_heads(self, heads: tf.Tensor) -> tf.Tensor:
        """`[B, N, L, D]` to `[P, H]`."""
        return self._move(
            heads,
            self._merge_heads,
            lambda gradient: self._split_heads(gradient) * self._mask[:, None, :, None],
        )

    def _split_heads(self, packed: tf.Tensor) -> tf.Tensor:
        head_size = shape_of(packed)[1] // self._num_heads
        return tf.gather(tf.reshape(packed, [-1, head_size]), self._head_rows)

    def _merge_heads(self, heads: tf.Tensor) -> tf.Tensor:
        head_size = shape_of(heads)[3]
        rows = tf.gather(tf.reshape(heads, [-1, head_size]), self._head_cells)  # [P, N, D]
        return tf.reshape(rows, [-1, self._num_heads * head_size])

    def _move(self, tensor: tf.Tensor, forward: Move, backward: Move) -> tf.Tensor:
        """A gather's own gradient is a serial scatter; here it is the opposite gather."""
        if not self._is_training:
            return forward(tensor)

        def move(inputs: tf.Tensor) -> tuple[tf.Tensor, Any]:
            def gradient(upstream: tf.Tensor) -> tf.Tensor:
                dense = tf.convert_to_tensor(upstream)
                dense.set_shape(outputs.shape)
                return backward(dense)

            outputs = forward(inputs)
            return outputs, gradient

        return tf.custom_gradient(move)(tensor)


class StaticPacking:
    """`PiecePacking` for a TPU or XLA, which need fixed shapes: P is B * L, padding and all."""

    def __init__(self, input_mask: tf.Tensor, num_heads: int) -> None:
        self.batch, self.length = shape_of(input_mask)
        self._num_heads = num_heads
        self._mask = tf.cast(input_mask, tf.float32)
        self.positions = tf.tile(tf.range(self.length), [self.batch])

    def pack(self, padded: tf.Tensor) -> tf.Tensor:
        return tf.reshape(padded, [-1])

    def unpack(self, packed: tf.Tensor) -> tf.Tensor:
        padded = tf.reshape(packed, [self.batch, self.length, shape_of(packed)[1]])
        return padded * self._mask[:, :, None]

    def to_heads(self, packed: tf.Tensor) -> tf.Tensor:
        head_size = shape_of(packed)[1] // self._num_heads
        split = tf.reshape(packed, [self.batch, self.length, self._num_heads, head_size])
        return tf.transpose(split, [0, 2, 1, 3])

    def from_heads(self, heads: tf.Tensor) -> tf.Tensor:
        width = self._num_heads * shape_of(heads)[3]
        return tf.reshape(tf.transpose(heads, [0, 2, 1, 3]), [self.batch * self.length, width])


class UnitLayout:
    """Gathers each row's first pieces to the left, so that neighbours in `[B, U]` are units."""

    def __init__(self, unit_mask: tf.Tensor, static_shapes: bool) -> None:
        batch, length = shape_of(unit_mask)
        self.is_static = static_shapes
        self._piece_mask = tf.cast(unit_mask, tf.float32)  # [B, L]
        unit_mask = tf.cast(unit_mask, tf.int32)
        self.lengths = tf.reduce_sum(unit_mask, axis=1)  # [B]
        width = length if static_shapes else tf.maximum(tf.reduce_max(self.lengths), 1)
        self.mask = tf.cast(tf.range(width)[None, :] < self.lengths[:, None], tf.float32)  # [B, U]
        # Units rank above other pieces, and earlier ones above later.
        rank = tf.cast(unit_mask * length - tf.range(length)[None, :], tf.float32)
        self.positions = tf.math.top_k(rank, k=width).indices  # [B, U], into L
        rows = tf.range(batch)[:, None]
        self._row_starts = rows * length
        self._slots = tf.maximum(tf.cumsum(unit_mask, axis=1) - 1, 0) + rows * width  # [B, L]

    def to_units(self, pieces: tf.Tensor, positions: tf.Tensor | None = None) -> tf.Tensor:
        """`[B, L, H]` to `[B, U, H]`, zero past a row's end. Takes first pieces by default."""
        cells = (self.positions if positions is None else positions) + self._row_starts
        gathered = tf.gather(tf.reshape(pieces, [-1, shape_of(pieces)[2]]), cells)
        return gathered * tf.cast(self.mask, pieces.dtype)[:, :, None]

    def to_pieces(self, units: tf.Tensor) -> tf.Tensor:
        """`[B, U, H]` to `[B, L, H]`, zero but for first pieces."""
        gathered = tf.gather(tf.reshape(units, [-1, shape_of(units)[2]]), self._slots)
        return gathered * self._piece_mask[:, :, None]

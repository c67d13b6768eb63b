"""A bidirectional LSTM on TensorFlow's fused kernel, alone or under self-attention."""

from __future__ import annotations

from spanwise.compat import shape_of, tf
from spanwise.layers.basic import attention_bias, dense
from spanwise.layers.dropout import Dropout
from spanwise.settings import HeadConfig


def bilstm(units: tf.Tensor, mask: tf.Tensor, config: HeadConfig, dropout: Dropout) -> tf.Tensor:
    """`[batch, units, H]` to `[batch, units, 2 * lstm_units]`."""
    lengths = tf.cast(tf.reduce_sum(mask, axis=1), tf.int64)

    def reverse(sequence: tf.Tensor) -> tf.Tensor:
        # Within each row's own length, so that the backward pass meets padding last.
        return tf.reverse_sequence(sequence, lengths, seq_axis=0, batch_axis=1)

    time_major = tf.transpose(units, [1, 0, 2])
    with tf.variable_scope("bilstm"):
        forward = _lstm(time_major, config.lstm_units, "forward")
        backward = reverse(_lstm(reverse(time_major), config.lstm_units, "backward"))
    return tf.transpose(tf.concat([forward, backward], axis=2), [1, 0, 2])


def with_bilstm(
    units: tf.Tensor, mask: tf.Tensor, config: HeadConfig, dropout: Dropout
) -> tf.Tensor:
    """Each unit's vector beside its BiLSTM state: word2vec needs context, and BERT a short path."""
    return tf.concat([units, bilstm(units, mask, config, dropout)], axis=2)


def bilstm_attention(
    units: tf.Tensor, mask: tf.Tensor, config: HeadConfig, dropout: Dropout
) -> tf.Tensor:
    """`[batch, units, H]` to each unit's BiLSTM state beside what it attends to in its window."""
    states = bilstm(units, mask, config, dropout)
    size = config.attention_size
    with tf.variable_scope("attention"):
        query, key, value = (dense(states, size, name) for name in ("query", "key", "value"))
    scores = tf.matmul(query * size**-0.5, key, transpose_b=True)  # [batch, units, units]
    weights = tf.nn.softmax(scores + attention_bias(mask)[:, None, :])
    return tf.concat([states, tf.matmul(weights, value)], axis=2)


def _lstm(inputs: tf.Tensor, size: int, name: str) -> tf.Tensor:
    """`[time, batch, H]` to `[time, batch, size]`. The gates are input, cell, forget, output."""
    time, batch, width = shape_of(inputs)
    with tf.variable_scope(name):
        kernel = tf.get_variable("kernel", [width + size, 4 * size])
        bias = tf.get_variable("bias", [4 * size], initializer=tf.zeros_initializer())
    state = tf.zeros([batch, size])
    no_peephole = tf.zeros([size])
    outputs = tf.raw_ops.BlockLSTM(
        seq_len_max=tf.cast(time, tf.int64),
        x=inputs,
        cs_prev=state,
        h_prev=state,
        w=kernel,
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        b=bias,
        forget_bias=1.0,
        cell_clip=-1.0,
        use_peephole=False,
    )
    return tf.reshape(outputs[6], [time, batch, size])

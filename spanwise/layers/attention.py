"""Self-attention over a BiLSTM's outputs."""

from __future__ import annotations

from spanwise.compat import tf
from spanwise.layers.basic import attention_bias, dense
from spanwise.layers.bilstm import bilstm
from spanwise.layers.dropout import Dropout
from spanwise.settings import HeadConfig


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

"""The heads that `--head` names. To add one, write its layers in a file and list it here."""

from __future__ import annotations

from typing import Callable, NamedTuple

from spanwise.compat import tf
from spanwise.layers.bilstm import bilstm, bilstm_attention, with_bilstm
from spanwise.layers.dropout import Dropout
from spanwise.layers.idcnn import idcnn
from spanwise.settings import HeadConfig

# From vectors [batch, units, H] and their float mask [batch, units] to [batch, units, any].
Layers = Callable[[tf.Tensor, tf.Tensor, HeadConfig, Dropout], tf.Tensor]


class Head(NamedTuple):
    layers: Layers | None  # What stands between the backbone and the output layer.
    crf: bool
    runs_on_tpu: bool = True


HEADS = {
    "softmax": Head(None, crf=False),
    "crf": Head(None, crf=True),
    "bilstm_crf": Head(bilstm, crf=True, runs_on_tpu=False),
    "bilstm_att_crf": Head(bilstm_attention, crf=True, runs_on_tpu=False),
    "idcnn_crf": Head(idcnn, crf=True),
    "span": Head(with_bilstm, crf=False, runs_on_tpu=False),
}

"""The model: a backbone of BERT's kind, or word2vec, under a head that scores every label.

Shapes: B = batch, L = length in pieces, P = real pieces in the batch, U = units in a row,
H = hidden size, N = attention heads, D = H / N, K = labels.
"""

from __future__ import annotations

import dataclasses
import json
from functools import partial
from typing import Any, Mapping, NamedTuple, Sequence

from spanwise.compat import IS_TF1, shape_of, tf
from spanwise.encoders import read_config
from spanwise.encoders.families import FAMILIES, LayerScopes
from spanwise.errors import InputError
from spanwise.layers.activations import activate
from spanwise.layers.basic import attention_bias, dense, layer_norm
from spanwise.layers.dropout import Dropout
from spanwise.layers.heads import HEADS
from spanwise.layers.packing import PiecePacking, StaticPacking, UnitLayout
from spanwise.layers.recomputation import recomputed
from spanwise.settings import HeadConfig
from spanwise.store.model_folder import EMISSIONS
from spanwise.tasks.task import Batch, Task
from spanwise.text.labels import MARKERS

__all__ = ["BertConfig", "BertModel", "HeadConfig", "ModelOutput", "create_model"]

_FEATURE_SIZE = 32  # Of a bigram's vector, and of a term mark's.
_BIGRAM_STRIDE = 7919  # A prime that spreads pairs over the buckets, and keeps the sum in int32.
_BIGRAM_DROPOUT = 0.5  # Of whole vectors. Most bigrams are rare, and would be learnt by heart.


@dataclasses.dataclass
class BertConfig:
    """The shape of a backbone. The defaults are BERT-base's."""

    vocab_size: int
    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    intermediate_size: int = 3072
    hidden_act: str = "gelu"  # As in Google's code, plain `gelu` is `gelu_tanh`, not `gelu_erf`.
    hidden_dropout_prob: float = 0.1
    attention_probs_dropout_prob: float = 0.1
    max_position_embeddings: int = 512
    type_vocab_size: int = 16
    initializer_range: float = 0.02
    layer_norm_eps: float = 1e-12
    model_type: str = "bert"  # One of FAMILIES, or `word2vec`, which has only the first two sizes.
    embedding_size: int | None = None  # ALBERT's and ELECTRA's.
    num_hidden_groups: int = 1  # ALBERT's, like the one below.
    inner_group_num: int = 1
    bigram_buckets: int = 0  # word2vec's, like the one below: rows in a table of further features.
    term_marks: int = 0
    pad_token_id: int = 1  # RoBERTa's, whose positions count from the number after it.
    use_task_id: bool = False  # ERNIE's, like the one below.
    task_type_vocab_size: int = 3

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> BertConfig:
        """Ignores keys that do not shape the model: published configs have many."""
        names = {field.name for field in dataclasses.fields(cls)}
        return cls(**{name: value for name, value in values.items() if name in names})

    @classmethod
    def from_json_file(cls, path: str) -> BertConfig:
        return cls.from_dict(read_config(path))

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def to_json_string(self) -> str:
        return json.dumps(self.to_dict(), indent=2, sort_keys=True) + "\n"


class BertModel:
    """Every family, with the variable names of Google's checkpoints and no work on padding.

    The hidden state is one `[P, H]` matrix of real pieces. Only attention sees `[B, L]`.

    Args:
        input_ids, input_mask, token_type_ids: integers `[B, L]`.
        use_one_hot_embeddings: look embeddings up by a matrix product, as suits a TPU.
        dropout: the source of masks; by default they are new at each run of the graph.
        static_shapes: keep the padding, so that every shape is known, as a TPU needs.
        add_pooler: whether to build the layer behind `get_pooled_output`.
        recompute: hold only each layer's input for the backward pass, and run the layer again.
        mixed_precision: multiply by the weights in float16. Train with a scaled loss.
        bfloat16: multiply by them in bfloat16, which has float32's range.
    """

    def __init__(
        self,
        config: BertConfig,
        is_training: bool,
        input_ids: tf.Tensor,
        input_mask: tf.Tensor | None = None,
        token_type_ids: tf.Tensor | None = None,
        use_one_hot_embeddings: bool = False,
        scope: str | None = None,
        *,
        dropout: Dropout | None = None,
        static_shapes: bool = False,
        add_pooler: bool = True,
        recompute: bool = False,
        mixed_precision: bool = False,
        bfloat16: bool = False,
    ) -> None:
        input_ids = tf.convert_to_tensor(input_ids)
        input_mask = tf.ones_like(input_ids) if input_mask is None else tf.identity(input_mask)
        token_type_ids = tf.zeros_like(input_ids) if token_type_ids is None else token_type_ids
        self._config = config
        self._family = FAMILIES.get(config.model_type, FAMILIES["bert"])
        self._is_training = is_training
        self._use_one_hot_embeddings = use_one_hot_embeddings
        self._recompute = recompute
        self._half = tf.float16 if mixed_precision else tf.bfloat16 if bfloat16 else None
        self._dropout = dropout or Dropout(is_training)
        self._initializer = tf.truncated_normal_initializer(stddev=config.initializer_range)
        self._packing = (
            StaticPacking(input_mask, config.num_attention_heads)
            if static_shapes
            else PiecePacking(input_mask, config.num_attention_heads, is_training)
        )
        self._key_bias = attention_bias(input_mask)[:, None, None, :]  # [B, 1, 1, L]

        # ALBERT's layers share weights by asking for the same names.
        with tf.variable_scope(scope or "bert", reuse=tf.AUTO_REUSE):
            with tf.variable_scope("embeddings"):
                hidden = self._embed(input_ids, token_type_ids)
            with tf.variable_scope("encoder"):
                hidden = self._encode(hidden)
            self._sequence_output = self._packing.unpack(hidden)
            self._pooled_output = None
            if add_pooler:
                first = self._sequence_output[:, 0]
                self._pooled_output = tf.tanh(
                    self._dense(first, config.hidden_size, "pooler/dense")
                )

    def get_sequence_output(self) -> tf.Tensor:
        """The last layer, `[B, L, H]`, with zeros for padding."""
        return self._sequence_output

    def get_pooled_output(self) -> tf.Tensor:
        """A summary of each row, `[B, H]`, made from its `[CLS]` piece."""
        if self._pooled_output is None:
            raise ValueError("This model was built with add_pooler=False.")
        return self._pooled_output

    def _embed(self, input_ids: tf.Tensor, token_type_ids: tf.Tensor) -> tf.Tensor:
        config, packing = self._config, self._packing
        ids = packing.pack(input_ids)
        hidden = self._look_up("word_embeddings", config.vocab_size, ids)
        if config.type_vocab_size:  # DistilBERT has no segments.
            segments = packing.pack(token_type_ids)
            hidden += self._look_up("token_type_embeddings", config.type_vocab_size, segments)
        first = self._family.first_position(config.pad_token_id)
        positions = packing.positions + first if first else packing.positions
        hidden += self._look_up("position_embeddings", config.max_position_embeddings, positions)
        if config.use_task_id:  # Fine-tuning counts as the first task.
            tasks = tf.zeros_like(ids)
            hidden += self._look_up("task_type_embeddings", config.task_type_vocab_size, tasks)
        return self._drop(self._norm(hidden, "LayerNorm"), self._dropout)

    def _look_up(self, name: str, rows: int, ids: tf.Tensor) -> tf.Tensor:
        width = self._config.embedding_size or self._config.hidden_size
        table = tf.get_variable(name, [rows, width], initializer=self._initializer)
        if self._use_one_hot_embeddings:
            return tf.matmul(tf.one_hot(ids, rows), table)
        return tf.gather(table, ids)

    def _encode(self, hidden: tf.Tensor) -> tf.Tensor:
        config, family = self._config, self._family
        if shape_of(hidden)[1] != config.hidden_size:
            hidden = self._dense(hidden, config.hidden_size, "embedding_hidden_mapping_in")
        for layer in range(config.num_hidden_layers):
            if family.shares_layers:
                group = layer * config.num_hidden_groups // config.num_hidden_layers
                for inner in range(config.inner_group_num):
                    with tf.variable_scope(f"transformer/group_{group}/inner_group_{inner}"):
                        hidden = self._add_layer(hidden, family.layer_scopes)
            else:
                with tf.variable_scope(f"layer_{layer}"):
                    hidden = self._add_layer(hidden, family.layer_scopes)
        return hidden

    def _add_layer(self, hidden: tf.Tensor, names: LayerScopes) -> tf.Tensor:
        layer = partial(self._layer, names)
        if self._recompute:
            return recomputed(layer, hidden, self._dropout)
        return layer(hidden, self._dropout)

    def _layer(self, names: LayerScopes, hidden: tf.Tensor, dropout: Dropout) -> tf.Tensor:
        """One transformer layer, `[P, H]` to `[P, H]`."""
        config = self._config
        with tf.variable_scope(names.attention):
            attended = self._attend(hidden, dropout)
            attended = self._dense(attended, config.hidden_size, "output/dense")
        hidden = self._norm(hidden + self._drop(attended, dropout), names.attention_norm)

        expanded = self._dense(hidden, config.intermediate_size, names.expand)
        expanded = activate(expanded, config.hidden_act, self._is_training)
        contracted = self._dense(expanded, config.hidden_size, names.contract)
        return self._norm(hidden + self._drop(contracted, dropout), names.output_norm)

    def _attend(self, hidden: tf.Tensor, dropout: Dropout) -> tf.Tensor:
        config, packing = self._config, self._packing
        query, key, value = (
            self._dense(hidden, config.hidden_size, f"self/{name}")  # [P, H]
            for name in ("query", "key", "value")
        )
        query *= (config.hidden_size // config.num_attention_heads) ** -0.5
        scores = tf.matmul(packing.to_heads(query), packing.to_heads(key), transpose_b=True)
        weights = tf.nn.softmax(scores + self._key_bias)  # [B, N, L, L]
        weights = dropout(weights, config.attention_probs_dropout_prob)
        return packing.from_heads(tf.matmul(weights, packing.to_heads(value)))

    def _dense(self, inputs: tf.Tensor, size: int, name: str) -> tf.Tensor:
        return dense(inputs, size, name, self._initializer, self._half)

    def _norm(self, hidden: tf.Tensor, name: str) -> tf.Tensor:
        return layer_norm(hidden, self._config.layer_norm_eps, name, self._is_training)

    def _drop(self, hidden: tf.Tensor, dropout: Dropout) -> tf.Tensor:
        packing, rate = self._packing, self._config.hidden_dropout_prob
        return dropout.of_packed(hidden, rate, (packing.batch, packing.length), packing.pack)


def _word2vec_output(
    config: BertConfig,
    input_ids: tf.Tensor,
    input_mask: tf.Tensor,
    units: UnitLayout,
    dropout: Dropout,
) -> tf.Tensor:
    """`[B, L, H]`: at each unit, the mean of its first and last pieces' vectors.

    A known word or character is one piece. An unseen word is read by its stem and its ending. A
    bigram's vector and a term's, if the config has them, make H wider.
    """
    extras = []  # Each [B, U, _FEATURE_SIZE].
    if config.term_marks:  # `PieceMap` has put each unit's mark into its id.
        marks = input_ids // config.vocab_size
        input_ids -= marks * config.vocab_size
        shape, random = [config.term_marks, _FEATURE_SIZE], tf.random_normal_initializer(0, 0.5)
        table = tf.get_variable("word2vec/terms", shape, initializer=random)
        extras.append(units.to_units(tf.gather(table, marks)))
    if config.bigram_buckets:
        extras.insert(0, _bigram_vectors(config.bigram_buckets, input_ids, units, dropout))
    table = tf.get_variable("word2vec/embeddings", [config.vocab_size, config.hidden_size])
    vectors = tf.gather(table, input_ids)
    separator = tf.reduce_sum(input_mask, axis=1, keepdims=True) - 1  # [B, 1]: where [SEP] is.
    has_next = tf.cast(tf.pad(units.mask[:, 1:], [[0, 0], [0, 1]]), tf.int32)  # [B, U]
    following = tf.pad(units.positions[:, 1:], [[0, 0], [0, 1]])
    last = tf.maximum(has_next * following + (1 - has_next) * separator - 1, 0)
    means = (units.to_units(vectors) + units.to_units(vectors, last)) * 0.5
    return units.to_pieces(tf.concat([means, *extras], axis=2) if extras else means)


def _bigram_vectors(
    buckets: int, input_ids: tf.Tensor, units: UnitLayout, dropout: Dropout
) -> tf.Tensor:
    """`[B, U, _FEATURE_SIZE]`, for each unit with the next. Pairs are hashed, so none is listed."""
    ids = units.to_units(input_ids[:, :, None])[:, :, 0]  # [B, U]
    next_ids = tf.pad(ids[:, 1:], [[0, 0], [0, 1]])
    rows = (ids % buckets * _BIGRAM_STRIDE + next_ids) % buckets
    # From zero, so that a pair that training never met says nothing.
    shape, zeros = [buckets, _FEATURE_SIZE], tf.zeros_initializer()
    table = tf.get_variable("word2vec/bigrams", shape, initializer=zeros)
    return tf.gather(table, rows) * dropout(units.mask[:, :, None], _BIGRAM_DROPOUT)


def _reference_output(
    config: BertConfig, is_training: bool, padded_length: int, *inputs: tf.Tensor
) -> tf.Tensor:
    """`[B, L, H]` from bert-tensorflow's encoder, which works on the padding too."""
    if not IS_TF1:
        raise InputError(
            "--reference_encoder needs TensorFlow 1.15", "Run it with SPANWISE_ENV=tf1."
        )
    from bert import modeling as reference

    activation = "gelu" if config.hidden_act.startswith("gelu") else config.hidden_act
    reference_config = reference.BertConfig.from_dict(
        {**config.to_dict(), "hidden_act": activation}
    )
    length = shape_of(inputs[0])[1]
    padded = [tf.pad(tensor, [[0, 0], [0, padded_length - length]]) for tensor in inputs]
    for tensor in padded:
        tensor.set_shape([None, padded_length])
    # Tagging has no use for the pooler, and a checkpoint need not have one.
    with tf.variable_scope(tf.get_variable_scope(), custom_getter=_zeros_for_pooler):
        model = reference.BertModel(reference_config, is_training, *padded, scope="bert")
    return model.get_sequence_output()[:, :length]


def _zeros_for_pooler(getter: Any, name: str, shape: Any, **options: Any) -> tf.Tensor:
    return tf.zeros(shape) if "/pooler/" in name else getter(name, shape, **options)


class _Output(NamedTuple):
    loss: tf.Tensor  # The mean over real units.
    per_token_loss: tf.Tensor  # [B, L]; zero off units. A CRF's is shared evenly within a row.
    logits: tf.Tensor  # [B, L, K]: the emissions, which the task turns into annotations.
    predictions: tf.Tensor  # [B, L]: each piece's best tag alone, never a marker.


class ModelOutput(_Output):
    further_arrays: Mapping[str, tf.Tensor] = {}  # A task's, each [B, L, width]. Not unpacked.


def create_model(
    bert_config: BertConfig,
    is_training: bool,
    input_ids: tf.Tensor,
    input_mask: tf.Tensor,
    segment_ids: tf.Tensor,
    label_ids: tf.Tensor,
    num_token_labels: int,
    use_one_hot_embeddings: bool,
    *,
    task: Task | None = None,
    unit_mask: tf.Tensor | None = None,
    head_config: HeadConfig | None = None,
    dropout: Dropout | None = None,
    static_shapes: bool = False,
    reference_length: int | None = None,
    recompute: bool = False,
    mixed_precision: bool = False,
    targets: Sequence[tf.Tensor] | None = None,
    bfloat16: bool = False,
) -> ModelOutput:
    """Builds a backbone, a head and the loss. Every input tensor is int32 `[B, L]`.

    Args:
        task: without it, the last three ids are taken for the markers, and there can be no CRF.
        unit_mask: 1 at each unit's first piece. By default, wherever `label_ids` holds a tag.
        head_config: by default the softmax head.
        reference_length: if given, use bert-tensorflow's encoder, padded to this length.
        targets: the task's floats. A student learns them instead of `label_ids`: each label's
            probability at each unit, `[B, L, K]`, and the expected count of each pair, `[B, K, K]`.
        dropout, static_shapes, recompute, mixed_precision, bfloat16: as for `BertModel`.
    """
    head_config = head_config or HeadConfig()
    if task is None and HEADS[head_config.name].crf:
        raise ValueError("A CRF head needs `task`, to know which transitions are legal.")
    dropout = dropout or Dropout(is_training)
    names = task.labels if task else [""] * (num_token_labels - len(MARKERS)) + list(MARKERS)
    is_tag = tf.constant([int(name not in MARKERS) for name in names])
    if unit_mask is None:
        unit_mask = tf.gather(is_tag, label_ids) * tf.cast(input_mask, tf.int32)
    units = UnitLayout(unit_mask, static_shapes)

    inputs = (input_ids, input_mask, segment_ids)
    if bert_config.model_type == "word2vec":
        hidden = _word2vec_output(bert_config, input_ids, input_mask, units, dropout)
    elif reference_length:
        hidden = _reference_output(bert_config, is_training, reference_length, *inputs)
    else:
        hidden = BertModel(
            bert_config,
            is_training,
            *inputs,
            use_one_hot_embeddings,
            dropout=dropout,
            static_shapes=static_shapes,
            add_pooler=False,
            recompute=recompute,
            mixed_precision=mixed_precision,
            bfloat16=bfloat16,
        ).get_sequence_output()
    hidden = dropout(hidden, head_config.dropout)  # [B, L, H]
    layers = task.layers(head_config) if task else None
    if layers:
        features = layers(units.to_units(hidden), units.mask, head_config, dropout)
        hidden = units.to_pieces(dropout(features, head_config.dropout))
    logits = _output_layer(hidden, num_token_labels, "token_label")
    widths = task.further_arrays if task else {}
    further = {name: _output_layer(hidden, width, name) for name, width in widths.items()}

    batch = Batch({EMISSIONS: logits, **further}, label_ids, targets or (), units)
    token_loss = task.loss(batch, head_config) if task else None
    if token_loss is None:
        # A unit with a marker for its label is unknown, and teaches nothing.
        gold = tf.one_hot(label_ids, num_token_labels) * tf.cast(is_tag, tf.float32)
        gold = targets[0] if targets else gold
        token_loss = -tf.reduce_sum(gold * tf.nn.log_softmax(logits), axis=2)
    weights = tf.cast(unit_mask, tf.float32)
    per_token_loss = token_loss * weights
    loss = tf.reduce_sum(per_token_loss) / tf.maximum(tf.reduce_sum(weights), 1.0)
    predictions = tf.argmax(logits + attention_bias(is_tag), axis=2, output_type=tf.int32)
    output = ModelOutput(loss, per_token_loss, logits, predictions)
    output.further_arrays = further
    return output


def _output_layer(hidden: tf.Tensor, size: int, name: str) -> tf.Tensor:
    """`[B, L, H]` to `[B, L, size]`."""
    batch, length, width = shape_of(hidden)
    random = tf.truncated_normal_initializer(stddev=0.02)
    weights = tf.get_variable(f"{name}_output_weights", [size, width], initializer=random)
    bias = tf.get_variable(f"{name}_output_bias", [size], initializer=tf.zeros_initializer())
    logits = tf.matmul(tf.reshape(hidden, [-1, width]), weights, transpose_b=True)
    return tf.reshape(tf.nn.bias_add(logits, bias), [batch, length, size])

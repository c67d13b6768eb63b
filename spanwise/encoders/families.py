"""The kinds of encoder that load. An entry holds all that sets one apart from the others."""

from __future__ import annotations

from typing import Any, Mapping, NamedTuple

# Config keys that only some families have. In the rest, they take the values that change nothing.
OPTIONAL_KEYS = ("embedding_size", "num_hidden_groups", "inner_group_num")


class LayerScopes(NamedTuple):
    """Where a transformer layer's variables are, within the layer's scope."""

    attention: str = "attention"
    attention_norm: str = "attention/output/LayerNorm"
    expand: str = "intermediate/dense"
    contract: str = "output/dense"
    output_norm: str = "output/LayerNorm"


class Family(NamedTuple):
    class_name: str  # In transformers, before `ForTokenClassification`.
    prefix: str  # Of its tensors' names in transformers.
    # From a pattern of scopes under bert/ to the transformers module that holds the same weights.
    modules: Mapping[str, str]
    optional_keys: tuple[str, ...] = ()  # Those of OPTIONAL_KEYS that its config has.
    defaults: Mapping[str, Any] = {}  # For keys that a config leaves out, where not BERT-base's.
    google_defaults: Mapping[str, Any] = {}  # Where Google's code assumes yet another value.
    # In order of preference. The file decides the tokenizer: Chinese ALBERT uses WordPiece.
    vocab_files: tuple[str, ...] = ("vocab.txt", "spiece.model", "tokenizer.json")
    layer_scopes: LayerScopes = LayerScopes()
    shares_layers: bool = False  # Its layers are in transformer/group_G/inner_group_I, not layer_N.
    always_projects: bool = False  # transformers projects embeddings that are wide enough already.
    dropout_key: str = "classifier_dropout"  # The head's dropout, in transformers' config.


_EMBEDDINGS = {r"embeddings/((?:word|position|token_type)_embeddings|LayerNorm)": r"embeddings.\1"}
_LAYER = r"encoder/layer_(\d+)/"
_BERT_LAYERS = {
    _LAYER + "attention/self/(query|key|value)": r"encoder.layer.\1.attention.self.\2",
    _LAYER + "attention/output/(dense|LayerNorm)": r"encoder.layer.\1.attention.output.\2",
    _LAYER + "intermediate/dense": r"encoder.layer.\1.intermediate.dense",
    _LAYER + "output/(dense|LayerNorm)": r"encoder.layer.\1.output.\2",
}
_GROUP = r"encoder/transformer/group_(\d+)/inner_group_(\d+)/"
_SHARED = r"encoder.albert_layer_groups.\1.albert_layers.\2."

# By `model_type`.
FAMILIES = {
    "bert": Family(
        class_name="Bert",
        prefix="bert",
        modules={**_EMBEDDINGS, **_BERT_LAYERS, "pooler/dense": "pooler.dense"},
        google_defaults={"type_vocab_size": 16},
    ),
    "albert": Family(
        class_name="Albert",
        prefix="albert",
        modules={
            **_EMBEDDINGS,
            "encoder/embedding_hidden_mapping_in": "encoder.embedding_hidden_mapping_in",
            _GROUP + "attention_1/self/(query|key|value)": _SHARED + r"attention.\3",
            _GROUP + "attention_1/output/dense": _SHARED + "attention.dense",
            _GROUP + "LayerNorm": _SHARED + "attention.LayerNorm",
            _GROUP + "ffn_1/intermediate/dense": _SHARED + "ffn",
            _GROUP + "ffn_1/intermediate/output/dense": _SHARED + "ffn_output",
            _GROUP + "LayerNorm_1": _SHARED + "full_layer_layer_norm",
            "pooler/dense": "pooler",
        },
        optional_keys=OPTIONAL_KEYS,
        defaults={
            "embedding_size": 128,
            "hidden_size": 4096,
            "num_attention_heads": 64,
            "intermediate_size": 16384,
            "hidden_act": "gelu_tanh",
            "hidden_dropout_prob": 0.0,
            "attention_probs_dropout_prob": 0.0,
        },
        layer_scopes=LayerScopes(
            attention="attention_1",
            attention_norm="LayerNorm",
            expand="ffn_1/intermediate/dense",
            contract="ffn_1/intermediate/output/dense",
            output_norm="LayerNorm_1",
        ),
        shares_layers=True,
        always_projects=True,
        dropout_key="classifier_dropout_prob",
    ),
}

"""The kinds of encoder that load. An entry holds all that sets one apart from the others."""

from __future__ import annotations

from typing import Any, Mapping, NamedTuple

# The file that is found decides the tokenizer: Chinese ALBERT uses WordPiece.
VOCAB_FILES = (
    "vocab.txt",
    "spiece.model",
    "tokenizer.json",
    "vocab.json",
    "sentencepiece.bpe.model",
)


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
    optional_keys: tuple[str, ...] = ()  # Those that its config has and BERT's lacks.
    defaults: Mapping[str, Any] = {}  # For keys that a config leaves out, where not BERT-base's.
    google_defaults: Mapping[str, Any] = {}  # Where Google's code assumes yet another value.
    fixed: Mapping[str, Any] = {}  # What its code decides, and its config cannot.
    spellings: Mapping[str, str] = {}  # Its config's names for BERT's keys.
    vocab_files: tuple[str, ...] = VOCAB_FILES  # In order of preference.
    counts_after_padding: bool = False  # Its first position is `pad_token_id + 1`, not 0.
    layer_scopes: LayerScopes = LayerScopes()
    shares_layers: bool = False  # Its layers are in transformer/group_G/inner_group_I, not layer_N.
    always_projects: bool = False  # transformers projects embeddings that are wide enough already.
    dropout_key: str | None = "classifier_dropout"  # The head's dropout, in transformers' config.

    def first_position(self, pad_token_id: int) -> int:
        return pad_token_id + 1 if self.counts_after_padding else 0


_EMBEDDINGS = {r"embeddings/(\w+_embeddings|LayerNorm)": r"embeddings.\1"}
_PROJECTION = "encoder/embedding_hidden_mapping_in"
_LAYER = r"encoder/layer_(\d+)/"
_BERT_LAYERS = {
    _LAYER + "attention/self/(query|key|value)": r"encoder.layer.\1.attention.self.\2",
    _LAYER + "attention/output/(dense|LayerNorm)": r"encoder.layer.\1.attention.output.\2",
    _LAYER + "intermediate/dense": r"encoder.layer.\1.intermediate.dense",
    _LAYER + "output/(dense|LayerNorm)": r"encoder.layer.\1.output.\2",
}
_BERT = {**_EMBEDDINGS, **_BERT_LAYERS, "pooler/dense": "pooler.dense"}
_DISTILLED = r"transformer.layer.\1."
_GROUP = r"encoder/transformer/group_(\d+)/inner_group_(\d+)/"
_SHARED = r"encoder.albert_layer_groups.\1.albert_layers.\2."
_ROBERTA = Family(
    class_name="Roberta",
    prefix="roberta",
    modules=_BERT,
    optional_keys=("pad_token_id",),
    defaults={"pad_token_id": 1},
    vocab_files=("tokenizer.json", "vocab.json", "sentencepiece.bpe.model", "vocab.txt"),
    counts_after_padding=True,
)

# By `model_type`.
FAMILIES = {
    "bert": Family(
        class_name="Bert",
        prefix="bert",
        modules=_BERT,
        google_defaults={"type_vocab_size": 16},
    ),
    "albert": Family(
        class_name="Albert",
        prefix="albert",
        modules={
            **_EMBEDDINGS,
            _PROJECTION: "encoder.embedding_hidden_mapping_in",
            _GROUP + "attention_1/self/(query|key|value)": _SHARED + r"attention.\3",
            _GROUP + "attention_1/output/dense": _SHARED + "attention.dense",
            _GROUP + "LayerNorm": _SHARED + "attention.LayerNorm",
            _GROUP + "ffn_1/intermediate/dense": _SHARED + "ffn",
            _GROUP + "ffn_1/intermediate/output/dense": _SHARED + "ffn_output",
            _GROUP + "LayerNorm_1": _SHARED + "full_layer_layer_norm",
            "pooler/dense": "pooler",
        },
        optional_keys=("embedding_size", "num_hidden_groups", "inner_group_num"),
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
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA._replace(class_name="XLMRoberta"),
    "distilbert": Family(
        class_name="DistilBert",
        prefix="distilbert",
        modules={
            **_EMBEDDINGS,
            _LAYER + "attention/self/(q|k|v)(?:uery|ey|alue)": _DISTILLED + r"attention.\2_lin",
            _LAYER + "attention/output/dense": _DISTILLED + "attention.out_lin",
            _LAYER + "attention/output/LayerNorm": _DISTILLED + "sa_layer_norm",
            _LAYER + "intermediate/dense": _DISTILLED + "ffn.lin1",
            _LAYER + "output/dense": _DISTILLED + "ffn.lin2",
            _LAYER + "output/LayerNorm": _DISTILLED + "output_layer_norm",
        },
        defaults={"num_hidden_layers": 6},
        fixed={"type_vocab_size": 0, "layer_norm_eps": 1e-12},
        spellings={
            "hidden_size": "dim",
            "num_hidden_layers": "n_layers",
            "num_attention_heads": "n_heads",
            "intermediate_size": "hidden_dim",
            "hidden_act": "activation",
            "hidden_dropout_prob": "dropout",
            "attention_probs_dropout_prob": "attention_dropout",
        },
        dropout_key=None,
    ),
    "electra": Family(
        class_name="Electra",
        prefix="electra",
        modules={**_EMBEDDINGS, **_BERT_LAYERS, _PROJECTION: "embeddings_project"},
        optional_keys=("embedding_size",),
        defaults={
            "embedding_size": 128,
            "hidden_size": 256,
            "num_attention_heads": 4,
            "intermediate_size": 1024,
        },
    ),
    "ernie": Family(
        class_name="Ernie",
        prefix="ernie",
        modules=_BERT,
        optional_keys=("use_task_id", "task_type_vocab_size"),
        defaults={"use_task_id": False, "task_type_vocab_size": 3},
    ),
}

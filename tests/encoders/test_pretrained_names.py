import pytest

from spanwise.encoders import to_transformers_name
from spanwise.encoders.names import index_google_names

GROUP = "bert/encoder/transformer/group_1/inner_group_0"
LAYER = "albert.encoder.albert_layer_groups.1.albert_layers.0"


@pytest.mark.parametrize(
    ("google", "theirs", "transpose"),
    [
        ("bert/embeddings/word_embeddings", "bert.embeddings.word_embeddings.weight", False),
        ("bert/embeddings/LayerNorm/beta", "bert.embeddings.LayerNorm.bias", False),
        (
            "bert/encoder/layer_11/output/dense/kernel",
            "bert.encoder.layer.11.output.dense.weight",
            True,
        ),
        ("bert/pooler/dense/bias", "bert.pooler.dense.bias", False),
        ("bert/pooler/dense/kernel", "albert.pooler.weight", True),
        (f"{GROUP}/LayerNorm_1/gamma", f"{LAYER}.full_layer_layer_norm.weight", False),
        (f"{GROUP}/ffn_1/intermediate/output/dense/kernel", f"{LAYER}.ffn_output.weight", True),
    ],
)
def test_names_in_transformers(google, theirs, transpose):
    assert to_transformers_name(google, theirs.partition(".")[0]) == (theirs, transpose)


@pytest.mark.parametrize(
    "name",
    [
        "output_bias",
        "bert/pooler/dense",
        "bert/pooler/dense/bias/adam_m",
        f"{GROUP}/LayerNorm/beta",
    ],
)
def test_other_variables_have_no_name_in_transformers(name):
    with pytest.raises(KeyError):
        to_transformers_name(name, "bert")


def test_keras_norms_are_taken_in_the_order_of_their_numbers():
    first, second = (f"{GROUP}/layer_normalization_{number}/beta" for number in (9, 10))
    assert index_google_names([second, first]) == {
        f"{GROUP}/LayerNorm/beta": first,
        f"{GROUP}/LayerNorm_1/beta": second,
    }


def test_norms_that_the_layers_did_not_share_are_not_passed_off_as_shared():
    assert not index_google_names(f"{GROUP}/layer_normalization_{n}/beta" for n in range(1, 5))

import json

import pytest

from spanwise.encoders import read_config
from spanwise.errors import InputError


@pytest.fixture
def read(tmp_path):
    def write_and_read(origin=None, **values):
        path = tmp_path / "config.json"
        path.write_text(json.dumps({"vocab_size": 100, **values}))
        return read_config(path, origin)

    return write_and_read


def test_a_google_config_gets_googles_defaults_and_loses_unused_keys(read):
    assert read(directionality="bidi", pooler_fc_size=768) == {
        "model_type": "bert",
        "vocab_size": 100,
        "embedding_size": 768,
        "hidden_size": 768,
        "num_hidden_layers": 12,
        "num_attention_heads": 12,
        "intermediate_size": 3072,
        "hidden_act": "gelu_tanh",
        "hidden_dropout_prob": 0.1,
        "attention_probs_dropout_prob": 0.1,
        "max_position_embeddings": 512,
        "type_vocab_size": 16,
        "initializer_range": 0.02,
        "layer_norm_eps": 1e-12,
        "num_hidden_groups": 1,
        "inner_group_num": 1,
    }


@pytest.mark.parametrize("model_type", [None, "bert", "albert"])
def test_other_families_keys_leave_alone_the_config_by_which_a_run_resumes(read, model_type):
    config = read(model_type=model_type, pad_token_id=0, use_task_id=True, dim=8, dropout=0.5)
    assert config == read(model_type=model_type)
    assert config.keys() == read().keys()


def test_an_old_config_is_known_by_its_class(read):
    assert read(architectures=["XLMRobertaForMaskedLM"])["model_type"] == "xlm-roberta"


def test_googles_albert_config_is_known_by_its_keys(read):
    config = read(embedding_size=64, hidden_size=768, num_attention_heads=12, hidden_act="relu")
    assert config["model_type"] == "albert"
    assert (config["embedding_size"], config["hidden_act"]) == (64, "relu")
    assert config["hidden_dropout_prob"] == 0


@pytest.mark.parametrize(
    ("origin", "values", "expected"),
    [
        ("google", {"hidden_act": "gelu", "model_type": "bert"}, "gelu_tanh"),
        ("transformers", {"hidden_act": "gelu"}, "gelu_erf"),
        (None, {"hidden_act": "gelu"}, "gelu_tanh"),
        (None, {"hidden_act": "gelu", "model_type": "bert"}, "gelu_erf"),
        (None, {"hidden_act": "gelu", "model_type": "albert"}, "gelu_erf"),
        (None, {"model_type": "albert"}, "gelu_tanh"),
        (None, {"hidden_act": "gelu_new", "model_type": "bert"}, "gelu_tanh"),
        ("google", {"hidden_act": "gelu_erf"}, "gelu_erf"),
    ],
)
def test_gelu_is_resolved_by_origin(read, origin, values, expected):
    assert read(origin, **values)["hidden_act"] == expected


@pytest.mark.parametrize("model_type", ["bert", "albert"])
def test_a_normalised_config_reads_back_unchanged(read, model_type):
    config = read("google", model_type=model_type)
    assert read(**config) == config


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"model_type": "deberta"}, "the deberta architecture"),
        ({"architectures": ["NezhaForMaskedLM"]}, "the nezha architecture"),
        ({"model_type": "roberta", "pad_token_id": None}, "pad_token_id is None"),
        ({"model_type": "distilbert", "dropout": 1}, "dropout is 1"),
        ({"model_type": "ernie", "use_task_id": "yes"}, "use_task_id is 'yes'"),
        ({"position_embedding_type": "relative_key"}, "relative_key"),
        ({"use_relative_position": True}, "relative positions"),
        ({"is_decoder": True}, "decoder"),
        ({"ln_type": "preln"}, "before the residual"),
        ({"hidden_act": "swish"}, "'swish'.*The choices are"),
        ({"hidden_size": "768"}, "hidden_size is '768'"),
        ({"hidden_size": 100}, "multiple of num_attention_heads"),
        ({"num_hidden_layers": 0}, "num_hidden_layers is 0"),
        ({"hidden_dropout_prob": 1}, "hidden_dropout_prob is 1"),
        ({"layer_norm_eps": float("nan")}, "layer_norm_eps is nan"),
    ],
)
def test_refusals_name_the_cause(read, values, message):
    with pytest.raises(InputError, match=f"config.json: .*{message}"):
        read(**values)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b'{\n"vocab_size": }', ":2: not valid JSON"),
        (b"[1]", "JSON object"),
        (b"{}", "vocab_size is missing"),
        (b"\xff\xfe{", "not UTF-8"),
    ],
)
def test_a_damaged_file(tmp_path, content, message):
    (tmp_path / "config.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_config(tmp_path / "config.json")

"""Tiny models and corpora, and a way to run the script without starting a process."""

import contextlib
import dataclasses
import io
import json
import string
import zlib
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "data"

TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "max_position_embeddings": 128,
    "type_vocab_size": 2,
}


def only_in(environment):
    """For a test that needs this environment, or is too slow to repeat. The other deselects it."""
    return pytest.mark.only_in(environment)


def write_vocabulary(path):
    """The demo corpus's characters, and enough pieces to spell lower-case English."""
    text = (DATA / "train" / "token_data.txt").read_text(encoding="utf-8").lower()
    letters = string.ascii_lowercase + string.digits
    characters = sorted({*text.split(), *letters, *string.punctuation})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *characters, *(f"##{c}" for c in letters)]
    path.write_text("".join(f"{piece}\n" for piece in pieces), encoding="utf-8")
    return len(pieces)


def tiny_config(backbone, vocab_size):
    import modeling

    if backbone == "word2vec":
        return modeling.BertConfig(vocab_size, 32, 0, model_type="word2vec")
    albert = {"embedding_size": 16, "hidden_act": "gelu_tanh"}
    extra = albert if backbone == "albert" else {"embedding_size": 32, "hidden_act": "gelu_erf"}
    return modeling.BertConfig(vocab_size, **TINY, model_type=backbone, **extra)


def random_model(path, backbone="bert", head="softmax", units="char", max_seq_length=32):
    """Writes a model folder with seeded random weights, which finds many entities in any text."""
    import modeling
    import processors
    import run_sequence_labeling
    import tokenization
    from spanwise.compat import tf
    from spanwise.store.model_folder import SAVED_MODEL, TOKENIZER, ModelInfo, replacing_model
    from spanwise.tasks.entities.spans import Spans
    from spanwise.tasks.entities.task import Entities
    from spanwise.text.schemes import TagStyle
    from spanwise.training.serving_graph import ServingGraph

    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    vocabulary = path.with_name(f"{path.name}-vocab.txt")
    config = tiny_config(backbone, write_vocabulary(vocabulary))
    labels = Entities(processors.Sequence_Labeling_Processor().get_labels())
    if head == "span":
        ways = [(outer, "holds", inner) for outer in labels.types for inner in labels.types]
        state = {"longest": max_seq_length - 2, "overlaps": ways, "most_at_a_start": 2}
        labels = Spans([f"{role}-{name}" for name in labels.types for role in "BIE"], state)
    head_config = modeling.HeadConfig(
        head, lstm_units=8, attention_size=8, idcnn_filters=16, idcnn_blocks=2
    )
    graph = ServingGraph(
        run_sequence_labeling.model_fn_builder(config, labels, head_config, None, units_per_step=1)
    )
    with graph._session.graph.as_default():
        for variable in tf.global_variables():
            name = variable.op.name
            values = np.random.RandomState(zlib.crc32(name.encode())).randn(*graph.shapes[name])
            variable.load(values * 0.25 + name.endswith("gamma"), graph._session)
    info = ModelInfo(
        labels=labels.labels,
        tag_style=TagStyle(suffix=True),
        units=units,
        max_seq_length=max_seq_length,
        do_lower_case=True,
        backbone=config.to_dict(),
        head=dataclasses.asdict(head_config),
        parameters=graph.parameter_count,
        further_arrays=dict(labels.further_arrays),
        state=labels.state or {"transitions": graph.read("crf/transitions")},
    )
    with replacing_model(path, info) as folder:
        graph.save(folder / SAVED_MODEL)
        tokenization.FullTokenizer(vocabulary).backend.save(str(folder / TOKENIZER))
    graph.close()
    return path


def google_checkpoint(folder, backbone="bert", rename=lambda name: name, **overrides):
    """Writes a tiny random checkpoint in Google's layout. `rename` may drop a tensor with None."""
    import modeling
    from spanwise.compat import tf

    folder.mkdir(parents=True)
    config = tiny_config(backbone, write_vocabulary(folder / "vocab.txt"))
    values = {**TINY, "vocab_size": config.vocab_size, "hidden_act": "gelu", **overrides}
    if backbone == "albert":
        values.update(embedding_size=16, num_hidden_groups=1, inner_group_num=1)
    (folder / f"{backbone}_config.json").write_text(json.dumps(values))
    with tf.Graph().as_default(), tf.Session() as session:
        tf.set_random_seed(0)
        modeling.BertModel(config, False, tf.zeros([1, 2], tf.int32))
        session.run(tf.global_variables_initializer())
        named = {rename(variable.op.name): variable for variable in tf.global_variables()}
        named.pop(None, None)
        tf.train.Saver(named).save(session, str(folder / "model.ckpt"), write_meta_graph=False)
    return folder / "model.ckpt"


class Result(NamedTuple):
    code: int
    out: str
    err: str


def launch_script(flags):
    """An export takes seconds, so a test that wants one names --do_export or --export_formats."""
    import run_sequence_labeling as script

    quick = [] if any("export" in flag.partition("=")[0] for flag in flags) else ["--nodo_export"]
    return script.launch(lambda: script.main(script.parse_flags(["script", *quick, *flags])))


def run_script(*switches, **flags):
    """`run_script("do_train", seed=1)` is `run_sequence_labeling.py --do_train --seed=1`."""
    from absl.testing import flagsaver

    import_module("run_sequence_labeling")  # First, or the saver would remove its flags.
    argv = [f"--{name}" for name in switches]
    argv += [f"--{name}={value}" for name, value in flags.items() if value is not None]
    out, err = io.StringIO(), io.StringIO()
    with flagsaver.flagsaver(), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = launch_script(argv)
    return Result(code, out.getvalue(), err.getvalue())


def run_command(*arguments):
    """`spanwise ARGUMENTS`. Before click 8.2, the two streams are mixed unless asked otherwise."""
    from click.testing import CliRunner

    from spanwise.cli.main import main

    apart = {"mix_stderr": False} if hasattr(CliRunner(), "mix_stderr") else {}
    result = CliRunner(**apart).invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return Result(result.exit_code, result.stdout, result.stderr)


def write_paired(folder, sentences):
    """`sentences` are pairs of a line of tokens and a line of tags."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in zip(("token_data.txt", "label_data.txt"), zip(*sentences)):
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return folder


def toy_sentences(count, seed=0):
    """Sentences that a tiny model learns in a few dozen steps."""
    random = np.random.RandomState(seed)
    terms = [("BODY", "左膝"), ("BODY", "胸"), ("SIGNS", "咳嗽"), ("DISEASE", "糖尿病")]
    sentences = []
    for _ in range(count):
        tokens, tags = [], []
        for _ in range(random.randint(1, 4)):
            filler = list(random.choice(list("无有的了患者今日"), random.randint(1, 5)))
            kind, term = terms[random.randint(len(terms))]
            tokens += [*filler, *term]
            tags += ["O"] * len(filler) + [f"{kind}-B"] + [f"{kind}-I"] * (len(term) - 1)
        sentences.append((" ".join(tokens), " ".join(tags)))
    return sentences


def read_weights(run):
    from spanwise.compat import tf

    reader = tf.train.load_checkpoint(str(run / "model/saved_model/variables/variables"))
    return {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}


def assert_same_run(ours, theirs, tolerance=0):
    weights = read_weights(theirs)
    for name, value in read_weights(ours).items():
        if not (tolerance and name.endswith("key/bias")):  # Its gradient is rounding error alone.
            np.testing.assert_allclose(value, weights[name], atol=tolerance, rtol=0, err_msg=name)
    first, second = (read_json(run / "history.json") for run in (ours, theirs))
    assert [entry["scores"] for entry in first] == [entry["scores"] for entry in second]
    losses = ([entry["loss"] for entry in history] for history in (first, second))
    np.testing.assert_allclose(*losses, atol=tolerance, rtol=1e-12)


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_records(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]

"""What the training benchmarks share: the script's own graph, stepped by hand, and a sample."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from typing import Sequence

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import processors  # noqa: E402
import run_sequence_labeling as script  # noqa: E402
from spanwise.compat import tf  # noqa: E402
from spanwise.devices import session_config  # noqa: E402
from spanwise.formats import find_split, read_corpus, write_corpus  # noqa: E402
from spanwise.text.labels import LabelSet  # noqa: E402
from spanwise.training.allocator import keep_freed_memory  # noqa: E402
from spanwise.training.hooks import InitialWeightsHook  # noqa: E402


def write_sample(corpus: Path, count: int, destination: Path) -> None:
    """Training records at evenly spaced ranks of length, so their lengths are the corpus's."""
    documents = read_corpus(find_split(corpus, "train") or corpus).documents
    documents.sort(key=lambda document: len(document.text))
    ranks = [int((index + 0.5) * len(documents) / count) for index in range(count)]
    write_corpus([documents[rank] for rank in ranks], destination, "jsonl")


class Trainer:
    """The records, `input_fn` and `model_fn` that these flags would train with."""

    def __init__(self, flags: Sequence[str], scratch: Path) -> None:
        keep_freed_memory()
        script.FLAGS.unparse_flags()
        script.FLAGS(["benchmark", f"--output_dir={scratch}", *flags])
        self.recipe = script.prepare_recipe()
        records = scratch / "train.tf_record"
        self.plan = script.write_records(self.recipe, records)
        with tf.Graph().as_default():
            tf.train.create_global_step()
            input_fn = processors.file_based_input_fn_builder(records, self.plan)
            batches = tf.data.make_initializable_iterator(input_fn({}))
            self._rewind, self._features = batches.initializer, batches.get_next()
            model_fn = self.recipe.model_fn(self.plan)
            self._train = model_fn(self._features, None, tf.estimator.ModeKeys.TRAIN, {}).train_op
            shapes = {
                each.op.name: tuple(each.shape.as_list()) for each in tf.trainable_variables()
            }
            self._session = tf.Session(config=session_config())
            self._session.run([tf.global_variables_initializer(), batches.initializer])
        weights = self.recipe.backbone.weights(shapes, LabelSet(self.recipe.info.labels))
        InitialWeightsHook(lambda: weights).after_create_session(self._session, None)

    def warm_up(self) -> None:
        """The first step optimises the graph and claims the memory. Its batch then comes again."""
        self.step()
        self._session.run(self._rewind)

    def step(self) -> tuple[float, dict[str, list[list[int]]]]:
        """Trains on the next batch. Returns the seconds it took, and the batch."""
        started = time.perf_counter()
        _, batch = self._session.run([self._train, self._features])
        seconds = time.perf_counter() - started
        return seconds, {name: values.tolist() for name, values in batch.items()}

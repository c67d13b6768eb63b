"""The graph that tags: built once, loaded from each checkpoint, and saved as the SavedModel."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Callable, Iterable, Iterator

import numpy as np

from spanwise.compat import static_shape, tf
from spanwise.devices import session_config
from spanwise.encoders.backbones import Backbone
from spanwise.inference.tensorflow_backend import session_backend
from spanwise.store.model_folder import INPUTS


class ServingGraph:
    def __init__(self, model_fn: Callable[..., Any], seed: int = 0) -> None:
        with tf.Graph().as_default() as graph:
            tf.set_random_seed(seed)
            self._inputs = {name: tf.placeholder(tf.int32, [None, None], name) for name in INPUTS}
            specification = model_fn(self._inputs, None, tf.estimator.ModeKeys.PREDICT, {})
            arrays = specification.predictions
            self._outputs = {name: tf.identity(arrays[name], name) for name in arrays}
            self._variables = {variable.op.name: variable for variable in tf.global_variables()}
            self._initial = {name: each.initial_value for name, each in self._variables.items()}
            self._saver = tf.train.Saver(save_relative_paths=True)
        self._session = tf.Session(graph=graph, config=session_config())
        self.backend = session_backend(self._session, self._outputs)
        self.shapes = {
            name: tuple(size or 0 for size in static_shape(variable))
            for name, variable in self._variables.items()
        }

    @property
    def parameter_count(self) -> int:
        return sum(int(np.prod(shape)) for shape in self.shapes.values())

    def initial_weights(self, backbone: Backbone) -> Iterator[tuple[str, np.ndarray]]:
        """The backbone's weights, and random ones for the rest.

        A random operation's seed depends on its place in the graph. Drawing them in this graph
        keeps them the same however the training graph is split or distributed.
        """
        missing = dict(self._initial)
        for name, value in backbone.weights(self.shapes):
            del missing[name]
            yield name, value
        yield from self._session.run(missing).items()

    def load(self, weights: Iterable[tuple[str, np.ndarray]]) -> None:
        for name, value in weights:
            assign = self._variables[name].initializer
            self._session.run(assign, {assign.inputs[1]: value})

    def restore(self, checkpoint: str) -> None:
        with self._session.graph.as_default():  # Outside a graph, TensorFlow 2 would be eager.
            self._saver.restore(self._session, checkpoint)

    def is_finite(self) -> bool:
        return all(np.isfinite(self._session.run(each)).all() for each in self._variables.values())

    def read(self, name: str) -> Any:
        """A variable's values as JSON; None if this head has no such variable."""
        return self._session.run(self._variables[name]).tolist() if name in self.shapes else None

    def save(self, folder: Path) -> None:
        """Writes a SavedModel: the graph and its weights, with no optimizer state."""
        with self._session.graph.as_default():
            signature = tf.saved_model.predict_signature_def(self._inputs, self._outputs)
            builder = tf.saved_model.Builder(str(folder))
            builder.add_meta_graph_and_variables(
                self._session,
                [tf.saved_model.SERVING],
                {tf.saved_model.DEFAULT_SERVING_SIGNATURE_DEF_KEY: signature},
                clear_devices=True,
                strip_default_attrs=True,
                saver=self._saver,
            )
            builder.save()

    def close(self) -> None:
        self._session.close()

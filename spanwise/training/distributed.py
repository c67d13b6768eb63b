"""Trains a `model_fn` on several devices or machines, under `tf.distribute`.

`TPUEstimator` cannot do that on 1.15, and no Estimator lets one machine save, score and stop for
all. So this runs the same `model_fn` and hooks in a session of its own. Every machine makes the
same sequence of collective calls: meet, initialise, copy the chief's state, then vote and train.
"""

from __future__ import annotations

import hashlib
import json
import threading
import time
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, Callable, Iterator, Sequence

import numpy as np

from spanwise.compat import run_on_replicas, tf
from spanwise.console import say
from spanwise.devices import gpu_count, session_config
from spanwise.errors import InputError, RunError, tr
from spanwise.layers.replicas import own_copy, sum_over_replicas
from spanwise.training.cluster import Cluster

_BALLOT_SIZE = 8
_SECONDS_BETWEEN_PROBES = 2
_PROBES_BEFORE_GIVING_UP = 3
_PEER_LOST = (tf.errors.AbortedError, tf.errors.CancelledError, tf.errors.UnavailableError)


class DistributedTrainer:
    def __init__(
        self,
        cluster: Cluster,
        model_fn: Callable[..., Any],
        input_fn: Callable[..., Any],
        seed: int,
    ) -> None:
        self._cluster = cluster
        self._has_met = False
        self._graph = tf.Graph()
        with self._graph.as_default():
            tf.set_random_seed(seed)
            self._strategy = _strategy(cluster)
            with self._strategy.scope():
                self._build(model_fn, input_fn)
            self._saver = tf.train.Saver()

    def _build(self, model_fn: Callable[..., Any], input_fn: Callable[..., Any]) -> None:
        cluster = self._cluster
        # First, so that its key is the same even on a machine that was given another model.
        self._ballot = tf.placeholder(tf.float32, [_BALLOT_SIZE])
        self._votes = self._on_each_device(lambda _: sum_over_replicas([self._ballot + 0.0])[0])
        step = tf.identity(tf.train.create_global_step())
        with tf.device(f"{self._task}/device:CPU:0"):
            replicas = range(cluster.rank * cluster.devices, (cluster.rank + 1) * cluster.devices)
            datasets = [input_fn({"first_step": step, "replica": each}) for each in replicas]
            iterators = [tf.data.make_initializable_iterator(dataset) for dataset in datasets]
            batches = [iterator.get_next() for iterator in iterators]
        self._start_reading = [iterator.initializer for iterator in iterators]

        def train(device: int) -> tf.Tensor:
            specification = model_fn(batches[device], None, tf.estimator.ModeKeys.TRAIN, {})
            with tf.control_dependencies([specification.train_op]):
                return tf.identity(specification.loss)

        self._losses = self._on_each_device(train)
        tf.add_to_collection(tf.GraphKeys.LOSSES, self._losses[0])  # As an Estimator does.

        def copy_from_chief(device: int) -> tf.Tensor:
            copies = [own_copy(variable) for variable in tf.global_variables()]
            share = 1.0 if cluster.is_chief and device == 0 else 0.0
            # One sum takes one type. float32 holds a step's number exactly up to 16 million.
            values = sum_over_replicas([tf.cast(each, tf.float32) * share for each in copies])
            changes = [each.assign(tf.cast(new, each.dtype)) for each, new in zip(copies, values)]
            with tf.control_dependencies(changes):
                return tf.constant(0)

        self._copy_from_chief = self._on_each_device(copy_from_chief)
        self._initialise = [tf.global_variables_initializer(), tf.local_variables_initializer()]

    def _on_each_device(self, build: Callable[[int], tf.Tensor]) -> list[tf.Tensor]:
        devices = iter(range(self._cluster.devices))  # Replicas are built in order.
        results = run_on_replicas(self._strategy, lambda: build(next(devices)))
        return list(self._strategy.experimental_local_results(results))

    @property
    def _task(self) -> str:
        cluster = self._cluster
        return f"/job:{cluster.job}/task:{cluster.index}" if cluster.jobs else ""

    @contextmanager
    def connected(self, settings: Any) -> Iterator[None]:
        """Meets the other machines, which must have the same `settings`."""
        config = session_config()
        if not gpu_count():
            config.device_count["CPU"] = self._cluster.devices
        config = self._strategy.update_config_proto(config)
        # The strategy turns on this merging of sums, which crashes 1.15 on shapes not yet known.
        config.graph_options.rewrite_options.ClearField("scoped_allocator_optimization")
        target = self._serve(config) if self._cluster.jobs else ""
        self._session = tf.Session(target, self._graph, config)
        self._meet(settings)
        yield
        self._session.close()

    def _serve(self, config: tf.ConfigProto) -> str:
        cluster = self._cluster
        try:
            jobs = tf.train.ClusterSpec(cluster.jobs)
            self._server = tf.distribute.Server(jobs, cluster.job, cluster.index, config=config)
        except tf.errors.OpError:
            raise InputError(
                tr("this machine cannot listen at {}", cluster.addresses[cluster.rank]),
                "Give it a free port in TF_CONFIG.",
            ) from None
        say("Machine {} of {} is waiting for the others.", cluster.rank + 1, cluster.machines)
        return str(self._server.target)

    def _meet(self, settings: Any) -> None:
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).digest()
        ours = np.array(list(digest[:_BALLOT_SIZE]))
        total = self._last_vote(*ours)
        self._has_met = True
        if not np.array_equal(total, ours * self._cluster.replicas):
            raise InputError(
                "the machines of TF_CONFIG differ in their data, flags, checkpoint or TensorFlow",
                "Give each the same command and the same files.",
            )

    def _vote(self, *values: float) -> np.ndarray:
        """The sums over every replica."""
        ballot = np.pad(np.array(values, np.float32), (0, _BALLOT_SIZE - len(values)))
        return np.array(self._run(self._votes, {self._ballot: ballot})[0][: len(values)])

    def _last_vote(self, *values: float) -> np.ndarray:
        """A vote after which this machine may exit."""
        total = self._vote(*values)
        self._linger()
        return total

    def _linger(self) -> None:
        if self._cluster.jobs:
            time.sleep(0.5)  # Another machine may still be fetching this one's part of a sum.

    def _run(self, fetches: Any, feeds: Any = None) -> Any:
        """TensorFlow waits for a dead machine for ever, deaf to signals, so a thread waits."""
        outcome: Future = Future()

        def work() -> None:
            try:
                outcome.set_result(self._session.run(fetches, feeds))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        misses = 0
        while misses < _PROBES_BEFORE_GIVING_UP:
            if not wait([outcome], _SECONDS_BETWEEN_PROBES).done:
                misses = misses + 1 if self._has_met and not self._cluster.all_answer() else 0
            elif self._cluster.jobs and isinstance(outcome.exception(), _PEER_LOST):
                break
            else:
                return outcome.result()
        raise RunError(
            "another machine of TF_CONFIG stopped, or cannot be reached. See its log, then repeat "
            "the command on every machine: the run resumes from its last checkpoint."
        )

    def train(self, checkpoint: str | None, hooks: Sequence[Any]) -> None:
        """Trains until the chief's last hook asks to stop.

        Any machine's last hook may be `interrupted`; every other's then is too.
        """
        with self._graph.as_default():  # Outside a graph, TensorFlow 2 would save eagerly.
            for each in hooks:
                each.begin()
            if self._last_vote(False)[0]:
                say("This run has already finished.")
                return
            self._run(self._initialise)
            if checkpoint:
                self._saver.restore(self._session, checkpoint)
            for each in hooks:
                each.after_create_session(self._session, None)
            self._run(self._copy_from_chief)
            self._session.run(self._start_reading)
            self._take_steps(hooks[-1])

    def _take_steps(self, hook: Any) -> None:
        context = tf.train.SessionRunContext(None, self._session)
        while True:
            stop, interrupted = self._vote(context.stop_requested, hook.interrupted)
            hook.interrupted |= bool(interrupted)
            if stop:
                self._linger()
                return
            request = hook.before_run(context)
            results, _ = self._run([request.fetches if request else [], self._losses])
            hook.after_run(context, tf.train.SessionRunValues(results, None, None))

    def dismiss(self) -> None:
        """Tells the other machines, in place of `train`, that there is nothing left to do."""
        self._last_vote(True)


def _strategy(cluster: Cluster) -> Any:
    kind = "GPU" if gpu_count() else "CPU"
    if not cluster.jobs:
        devices = [f"/{kind}:{index}" for index in range(cluster.devices)]
        summing = None if gpu_count() else tf.distribute.ReductionToOneDevice()
        return tf.distribute.MirroredStrategy(devices, summing)
    if cluster.devices != max(gpu_count(), 1):
        raise InputError(
            "with TF_CONFIG, a machine trains on all of the GPUs that it sees, or on one CPU",
            tr("Give --num_devices={}, or set CUDA_VISIBLE_DEVICES.", max(gpu_count(), 1)),
        )
    # The ring, unlike NCCL, does not mind in which order the sums of one pass are started.
    experimental = tf.distribute.experimental
    return experimental.MultiWorkerMirroredStrategy(experimental.CollectiveCommunication.RING)

"""AdamW with warm-up and linear decay, a rate for each group of weights, and accumulation."""

from __future__ import annotations

from typing import Callable, Sequence

from spanwise.compat import tf
from spanwise.layers.loss_scale import LossScale
from spanwise.layers.replicas import name_of, own_copy, sum_over_replicas
from spanwise.layers.signals import publish

__all__ = ["create_optimizer"]

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-6
TRANSFORMER_SCOPE = "bert/"
NO_DECAY = ("LayerNorm", "layer_norm", "bias")


def create_optimizer(
    loss: tf.Tensor,
    init_lr: float,
    num_train_steps: int,
    num_warmup_steps: int | None,
    use_tpu: bool = False,
    *,
    head_learning_rate: float | None = None,
    bias_correction: bool = True,
    weight_decay: float = 0.01,
    max_grad_norm: float = 1.0,
    variables: Sequence[tf.Variable] | None = None,
    ends_step: tf.Tensor | None = None,
    scale_loss: bool = False,
) -> tf.Operation:
    """Returns the operation that trains on one batch. Several devices' gradients are summed.

    Args:
        init_lr: the peak rate of the transformer's weights.
        use_tpu: as in BERT's signature. The graph's own context says where it runs.
        head_learning_rate: that of all other weights; by default `init_lr`.
        bias_correction: False gives Google's optimizer, whose early steps are up to 6.5 times
            as large.
        variables: what to train; by default every trainable variable.
        ends_step: a boolean scalar, for accumulation. Gradients are summed until it is true;
            only then do the weights and the global step move.
        scale_loss: for float16. A step whose gradient overflows leaves the weights as they are.
    """
    global_step = own_copy(tf.train.get_or_create_global_step())
    step = tf.cast(global_step, tf.float32)
    share = _schedule(step, num_train_steps, num_warmup_steps or 0)
    backbone_rate = init_lr * share
    head_rate = (init_lr if head_learning_rate is None else head_learning_rate) * share

    loss_scale = LossScale() if scale_loss else None
    scale = loss_scale.value if loss_scale else 1.0
    candidates = tf.trainable_variables() if variables is None else list(variables)
    all_gradients = tf.gradients(loss * scale, [own_copy(variable) for variable in candidates])
    pairs = [pair for pair in zip(all_gradients, candidates) if pair[0] is not None]
    trained = [variable for _, variable in pairs]
    gradients = sum_over_replicas([tf.convert_to_tensor(gradient) for gradient, _ in pairs])
    moments = [(_slot(variable, "adam_m"), _slot(variable, "adam_v")) for variable in trained]

    def update(step_gradients: Sequence[tf.Tensor]) -> tf.Tensor:
        """Moves the weights, then the step. Returns the gradient's norm before clipping."""
        norm = tf.global_norm(step_gradients) / scale

        def move_weights() -> tf.Operation:
            clip = max_grad_norm / tf.maximum(norm, max_grad_norm) / scale
            # The fused kernel corrects by 1 - beta ** t, so powers of zero switch that off.
            powers = [beta ** (step + 1) if bias_correction else 0.0 for beta in (BETA_1, BETA_2)]
            moves = []
            for gradient, variable, slots in zip(step_gradients, trained, moments):
                name = name_of(variable)
                rate = backbone_rate if name.startswith(TRANSFORMER_SCOPE) else head_rate
                decay = 0.0 if any(word in name for word in NO_DECAY) else weight_decay
                moves.append(
                    _adamw(own_copy(variable), gradient * clip, *slots, rate, decay, powers)
                )
            return tf.group(moves)

        reported = loss_scale.guard(norm, move_weights) if loss_scale else norm
        moved = reported if loss_scale else move_weights()
        with tf.control_dependencies([moved]), tf.control_dependencies([global_step.assign_add(1)]):
            return tf.identity(reported)

    if ends_step is None:
        norm = update(gradients)
    else:
        norm = _accumulate(trained, gradients, ends_step, update)
    publish(gradient_norm=norm, backbone_rate=backbone_rate, head_rate=head_rate)
    if loss_scale:
        publish(loss_scale=scale)
    return norm.op


def _schedule(step: tf.Tensor, total: int, warmup: int) -> tf.Tensor:
    """The share of the peak rate. As in BERT, the decay is counted from step 0."""
    decayed = tf.maximum(1.0 - step / total, 0.0)
    return tf.where(step < warmup, step / max(warmup, 1), decayed)


def _accumulate(
    variables: Sequence[tf.Variable],
    gradients: Sequence[tf.Tensor],
    ends_step: tf.Tensor,
    update: Callable[[Sequence[tf.Tensor]], tf.Tensor],
) -> tf.Tensor:
    """Sums gradients over batches, and calls `update` on the sums when a step ends."""
    # Checkpoints are written between steps, when the sums are zero.
    sums = [_slot(variable, "gradient_sum", saved=False) for variable in variables]
    totals = [earlier + gradient for earlier, gradient in zip(sums, gradients)]

    def finish() -> tf.Tensor:
        norm = update(totals)
        with tf.control_dependencies([norm]):
            cleared = [earlier.assign(tf.zeros(earlier.shape)) for earlier in sums]
        with tf.control_dependencies(cleared):
            return tf.identity(norm)

    def keep() -> tf.Tensor:
        with tf.control_dependencies([old.assign(new) for old, new in zip(sums, totals)]):
            return tf.constant(0.0)

    return tf.cond(ends_step, finish, keep)


def _slot(variable: tf.Variable, name: str, saved: bool = True) -> tf.Variable:
    slot = tf.get_variable(
        f"{name_of(variable)}/{name}",
        variable.shape,
        initializer=tf.zeros_initializer(),
        trainable=False,
        collections=None if saved else [tf.GraphKeys.LOCAL_VARIABLES],
        use_resource=hasattr(variable, "handle"),
    )
    return own_copy(slot)


def _adamw(
    variable: tf.Variable,
    gradient: tf.Tensor,
    first: tf.Variable,
    second: tf.Variable,
    rate: tf.Tensor,
    decay: float,
    powers: Sequence[tf.Tensor | float],
) -> tf.Operation:
    """One pass for the decay and one for Adam, where separate operations would take a dozen."""
    is_resource = hasattr(variable, "handle")
    kernels = tf.raw_ops
    descend = kernels.ResourceApplyGradientDescent if is_resource else kernels.ApplyGradientDescent
    kernel = kernels.ResourceApplyAdam if is_resource else kernels.ApplyAdam
    var, m, v = (item.handle if is_resource else item for item in (variable, first, second))
    # The gradient depends on the whole backward pass, through the clip: nothing still reads this.
    with tf.control_dependencies([gradient]):
        decayed = [descend(var=var, alpha=rate * decay, delta=variable)] if decay else []
    with tf.control_dependencies(decayed):
        return kernel(
            var=var,
            m=m,
            v=v,
            beta1_power=powers[0],
            beta2_power=powers[1],
            lr=rate,
            beta1=BETA_1,
            beta2=BETA_2,
            epsilon=EPSILON * (1 - powers[1]) ** 0.5,  # PyTorch adds it after the correction.
            grad=gradient,
        )

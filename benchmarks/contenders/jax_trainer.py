"""SCG and Quickprop written by hand in JAX, each run one `while_loop`, keeping no curve.

It has Conjugant's precision (float32 products and hidden layer, float64 for the rest), its layout
with patterns on the last axis, its exact curvature, and its rules for stopping.
"""

import jax
import jax.numpy as jnp
from jax import lax

jax.config.update("jax_enable_x64", True)


def trainer(config):
    """A function of (inputs with a row of ones, ±1 targets, flat weights) that gives the epochs."""
    hidden, fan_in = config["hidden"], config["dimension"] + 1
    settings, loss, cut = config["optimizer"], config["loss"], hidden * fan_in
    offset = settings.get("prime_offset", 0.0)

    @jax.custom_jvp
    def tanh(net):
        return 1 - 2 / (1 + jnp.exp(2 * net)) if net.dtype == jnp.float64 else jnp.tanh(net)

    @tanh.defjvp
    def _(primals, tangents):
        output = tanh(primals[0])
        return output, (1 + offset - output**2) * tangents[0]

    def objective(w, inputs, targets):
        w = w.astype(jnp.float32)
        first, second = w[:cut].reshape(hidden, fan_in), w[cut:].reshape(2, hidden + 1)
        net = second[:, :-1] @ tanh(first @ inputs) + second[:, -1:]
        squares = (tanh(net.astype(jnp.float64)) - targets) ** 2
        if loss["name"] == "exponential":
            value = jnp.exp(loss["alpha"] * (squares - loss["beta"] ** 2)).sum()
        elif loss["name"] == "min_variance":
            value = squares.sum() + loss["eta"] * ((squares - squares.mean()) ** 2).sum()
        else:
            value = squares.sum()
        return value / (2 * inputs.shape[1]), ((net[0] - net[1]) * targets[0] > 0).all()

    def going(state):
        epoch, solved, still, w, *_ = state
        return (epoch < config["max_epochs"]) & ~solved & (still < 10) & (w @ w <= 1e60)

    def scg(inputs, targets, w):
        def evaluate(w):
            return jax.value_and_grad(objective, has_aux=True)(w, inputs, targets)

        def curvature(w, p):
            def slope(w):
                return jax.jvp(lambda w: objective(w, inputs, targets)[0], (w,), (p,))[1]

            return jax.jvp(slope, (w,), (p,))[1]

        def step(state):
            epoch, solved, still, w, value, r, p, lam, lam_bar, delta, success = state
            p_squared = p @ p
            delta = lax.cond(success, lambda: curvature(w, p), lambda: delta)
            delta += (lam - lam_bar) * p_squared
            lam, delta = (
                jnp.where(delta <= 0, 2 * (lam - delta / p_squared), lam),
                jnp.where(delta <= 0, -delta + lam * p_squared, delta),
            )
            mu = p @ r
            tried = w + mu / delta * p
            still = jnp.where((tried == w).all(), still + 1, 0)
            (new_value, new_solved), gradient = evaluate(tried)
            comparison = jnp.fmax(2 * delta * (value - new_value) / mu**2, -1e3)
            success = comparison >= 0
            beta = jnp.where(
                (epoch + 1) % w.size == 0, 0, (gradient @ gradient + gradient @ r) / mu
            )
            new = (new_solved, tried, new_value, -gradient, beta * p - gradient, 0.0)
            solved, w, value, r, p, lam_bar = jax.tree.map(
                lambda a, b: jnp.where(success, a, b), new, (solved, w, value, r, p, lam)
            )
            lam = jnp.where(comparison >= 0.75, lam / 4, lam)
            lam += jnp.where(comparison < 0.25, delta * (1 - comparison) / p_squared, 0)
            return epoch + 1, solved, still, w, value, r, p, lam, lam_bar, delta, success

        (value, solved), gradient = evaluate(w)
        start = (0, solved, 0, w, value, -gradient, -gradient, settings["lambda_1"], 0.0, 0.0, True)
        return lax.while_loop(going, step, start)[0]

    def quickprop(inputs, targets, w):
        mu = settings["mu"]
        rate = settings["epsilon"] / jnp.where(jnp.arange(w.size) < cut, fan_in, hidden + 1)

        def evaluate(w):
            return jax.grad(objective, has_aux=True)(w, inputs, targets)

        def step(state):
            epoch, _, still, w, slope, before, move = state
            sign = jnp.sign(move)
            parabola = jnp.where(before == slope, 0, move * slope / (before - slope))
            move = jnp.where(sign * slope > sign * before * mu / (1 + mu), mu * move, parabola)
            move += jnp.where(sign * slope >= 0, rate * slope, 0)
            gradient, solved = evaluate(w + move)
            still = jnp.where((w + move == w).all(), still + 1, 0)
            return epoch + 1, solved, still, w + move, -gradient, slope, move

        gradient, solved = evaluate(w)
        return lax.while_loop(going, step, (0, solved, 0, w, -gradient, 0 * w, 0 * w))[0]

    return {"scg": scg, "quickprop": quickprop}[settings["name"]]

"""The Plackett-Luce distribution: draws without replacement, each a softmax over what is left."""

import torch
from torch import Tensor

# Scores further than this below the best count as this far, so that no sum of weights underflows.
_WIDEST_GAP = 60.0


def log_probs_and_entropies(scores: Tensor, picks: Tensor, left: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probability and entropy of each draw, given the earlier ones.

    A basket's log-probability is the sum over its draws. With one draw this is the categorical
    distribution.

    Args:
        scores: `(steps, options)`.
        picks: `(steps, baskets, draws)`, the options in the order in which they were drawn.
        left: `(steps, baskets, options)`, 1 for an option that was on offer and never drawn.
    """
    shifted = (scores - scores.detach().amax(-1, keepdim=True)).clamp(min=-_WIDEST_GAP)
    weights = shifted.exp()
    never_drawn = left @ torch.stack([weights, weights * shifted], -1)
    drawn = shifted.gather(1, picks.flatten(1)).view(picks.shape)
    drawn_weights = drawn.exp()
    # Adding up what is still to come is exact where subtracting what has gone would cancel.
    to_come = torch.ones(picks.shape[-1], picks.shape[-1], dtype=scores.dtype).tril()
    total = never_drawn[..., :1] + drawn_weights @ to_come
    weighted_scores = never_drawn[..., 1:] + (drawn_weights * drawn) @ to_come
    log_total = total.log()
    return drawn - log_total, log_total - weighted_scores / total

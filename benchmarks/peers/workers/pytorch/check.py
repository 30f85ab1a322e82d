"""Checks the hand-written steps and scorer against autograd and torch.optim, or raises."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, linear

from peers.workers.criteo import COUNT_FIELDS, ID_FIELDS
from peers.workers.pytorch import models, sparse
from peers.workers.pytorch.models import parameters_of
from peers.workers.pytorch.score import Scorer
from peers.workers.pytorch.train import Batch, train

IDS_A_FIELD = 20  # Fewer than the examples, so that a batch repeats ids.
EXAMPLES = 37
STEPS = 4
TABLE_ROWS = 1 + ID_FIELDS * IDS_A_FIELD


def random_batch() -> Batch:
    ids = torch.randint(IDS_A_FIELD, (EXAMPLES, ID_FIELDS))
    ids += 1 + IDS_A_FIELD * torch.arange(ID_FIELDS)
    return ids.numpy(), torch.rand(EXAMPLES, COUNT_FIELDS), torch.rand(EXAMPLES, 1).round()


def plain_logits(
    tables: list[Tensor], wide: list[Tensor], deep: list[Tensor], ids: Tensor, counts: Tensor
) -> Tensor:
    logits = tables[0][ids].sum(1) + counts @ wide[0] + wide[1]
    if len(tables) == 1:
        return logits
    vectors = tables[1][ids]
    logits = logits + (vectors @ vectors.mT).triu(1).sum((1, 2)).unsqueeze(1)
    if not deep:
        return logits
    values = torch.cat([vectors.flatten(1), counts], dim=1)
    for weight, bias in zip(deep[:-2:2], deep[1:-2:2], strict=True):
        values = linear(values, weight, bias).relu()
    return logits + linear(values, *deep[-2:])


def check(model: models.Model) -> None:
    tables, wide, deep = (
        [parameter.clone().requires_grad_() for parameter in group]
        for group in parameters_of(model)
    )
    adagrad = torch.optim.Adagrad(
        tables, sparse.LEARNING_RATE, initial_accumulator_value=sparse.INITIAL_ACCUMULATOR
    )
    adam = torch.optim.Adam(
        [
            {"params": wide, "lr": models.LINEAR_LEARNING_RATE},
            {"params": deep, "lr": models.DEEP_LEARNING_RATE},
        ]
    )
    batches = [random_batch() for _ in range(STEPS)]
    for ids, counts, labels in batches:
        logits = plain_logits(tables, wide, deep, torch.from_numpy(ids), counts)
        binary_cross_entropy_with_logits(logits, labels, reduction="sum").backward()
        for optimizer in (adagrad, adam):
            optimizer.step()
            optimizer.zero_grad()
    train(model, batches, TABLE_ROWS)
    # Adam magnifies the rounding of a gradient near zero, hence the absolute tolerance.
    torch.testing.assert_close(parameters_of(model), (tables, wide, deep), rtol=0, atol=2e-4)
    if deep:
        ids, counts, _ = random_batch()
        expected = plain_logits(*parameters_of(model), torch.from_numpy(ids), counts).sigmoid()
        scores = Scorer(parameters_of(model), EXAMPLES, 1).score(torch.from_numpy(ids), counts)
        torch.testing.assert_close(scores, expected)


if __name__ == "__main__":
    torch.manual_seed(1)
    for make_model in models.MODELS.values():
        check(make_model(TABLE_ROWS))

"""Each model's loss, from its paper's equations. Only parameters' names come from the programs."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from checks.parity.batches import FIELDS, Batch
from checks.parity.parts import Parameters, click_loss, sum_of_pairs

# The batches that the model has trained on, and last the one to take the loss of.
Batches = list[Batch]

TEMPERATURE = 0.2
MF_L2 = 0.12


def linear_term(p: Parameters, table: str, batch: Batch) -> Tensor:
    weights = p.fields(table, batch.columns)[:, :, :1]
    return weights.sum(1) + p.linear("linear", batch.columns.numbers)


def scaled_pairs(vectors: Tensor, partners: int, falloff: float = 1) -> Tensor:
    return sum_of_pairs(vectors) * partners / float(max(vectors.shape[-2] - 1, 1) ** falloff)


def lr(p: Parameters, batches: Batches) -> Tensor:
    return click_loss(linear_term(p, "weights", batches[-1]), batches[-1])


def fm(p: Parameters, batches: Batches) -> Tensor:
    batch = batches[-1]
    pairs = [scaled_pairs(rows[:, 1:], 23, 1.2) for rows in p.features("embeddings", batch.columns)]
    return click_loss(linear_term(p, "embeddings", batch) + torch.stack(pairs)[:, None], batch)


def deepfm(p: Parameters, batches: Batches) -> Tensor:
    batch = batches[-1]
    vectors = p.fields("embeddings", batch.columns)[:, :, 1:]
    y_fm = linear_term(p, "embeddings", batch) + scaled_pairs(vectors, 10)[:, None]
    a0 = torch.cat([vectors.flatten(1), batch.columns.numbers], dim=1)
    return click_loss(y_fm + p.linear("top", p.relu_network("fc", a0)), batch)


def ffm(p: Parameters, batches: Batches) -> Tensor:
    batch = batches[-1]
    pairs = []
    for rows, bags in zip(p.features("vectors", batch.columns), batch.columns.bags, strict=True):
        field_of = [field for field, bag in enumerate(bags) for _ in bag]
        # w[i, j] is the vector of feature i for the field of feature j.
        w = rows.unflatten(1, (FIELDS, -1))[:, field_of]
        pairs.append(torch.einsum("ijk,jik->ij", w, w).triu(1).sum())
    return click_loss(linear_term(p, "weights", batch) + torch.stack(pairs)[:, None], batch)


def wide_deep(p: Parameters, batches: Batches) -> Tensor:
    batch = batches[-1]
    deep = p.relu_network("fc", p.side_by_side("embeddings", batch.columns))
    return click_loss(p.fields("weights", batch.columns).sum(1) + p.linear("top", deep), batch)


def dcn_v2(p: Parameters, batches: Batches) -> Tensor:
    batch = batches[-1]
    x = x0 = p.side_by_side("embeddings", batch.columns)
    for n in range(1, len(p.numbered("cross.b", suffix="")) + 1):
        low_rank = f"cross.u{n}" in p.leaves
        w = p[f"cross.v{n}"] @ p[f"cross.u{n}"] if low_rank else p[f"cross.w{n}"]
        x = x0 * (x @ w + p[f"cross.b{n}"]) + x
    return click_loss(p.linear("top", torch.cat([x, p.relu_network("fc", x0)], dim=1)), batch)


def dlrm(p: Parameters, batches: Batches) -> Tensor:
    batch = batches[-1]
    dense = p.relu_network("bottom", batch.columns.numbers)
    vectors = torch.cat([dense[:, None], p.fields("embeddings", batch.columns)], dim=1)
    i, j = torch.tril_indices(FIELDS + 1, FIELDS + 1, offset=-1)
    interactions = torch.cat([dense, (vectors @ vectors.mT)[:, i, j]], dim=1)
    return click_loss(p.linear("top", p.relu_network("fc", interactions)), batch)


def din(p: Parameters, batches: Batches) -> Tensor:
    batch = batches[-1]
    candidates = p.fields("items", batch.item).sum(1)
    interests = []
    for past, candidate in zip(p.features("items", batch.history), candidates, strict=True):
        unit = torch.cat([past, past * candidate, candidate.expand_as(past)], dim=1)
        interests.append((p.linear("unit2", p.prelu_layer("unit1", unit)) * past).sum(0))
    others = p.side_by_side("embeddings", batch.columns)
    x = torch.cat([torch.stack(interests), candidates, others], dim=1)
    for name in p.numbered("fc"):
        x = p.prelu_layer(name, x)
    return click_loss(p.linear("top", x), batch)


def mmoe(p: Parameters, batches: Batches) -> Tensor:
    batch = batches[-1]
    x = p.side_by_side("embeddings", batch.columns)
    gates = p["gates.w"].chunk(2, dim=1)
    experts = functional.relu(p.linear("experts", x)).chunk(gates[0].shape[1], dim=1)
    logits = []
    for task, gate in enumerate(gates, start=1):
        g = functional.softmax(x @ gate, dim=1)
        mixture = torch.stack([g[:, [i]] * expert for i, expert in enumerate(experts)]).sum(0)
        logits.append(p.linear(f"top{task}", functional.relu(p.linear(f"tower{task}", mixture))))
    return click_loss(torch.cat(logits, dim=1), batch)


def mf(p: Parameters, batches: Batches) -> Tensor:
    batch = batches[-1]
    user = p.fields("users", batch.user).sum(1)
    item = p.fields("items", batch.item).sum(1)
    rating = p["mean"] + user[:, 0] + item[:, 0] + torch.linalg.vecdot(user[:, 1:], item[:, 1:])
    lengths = user.square().sum(1) + item.square().sum(1)
    return (batch.weight[:, 0] * ((batch.label[:, 0] - rating) ** 2 + MF_L2 * lengths)).sum()


def two_tower(p: Parameters, batches: Batches) -> Tensor:
    def items_of(batch: Batch) -> list[tuple[int, ...]]:
        return [tuple(key for bag in bags for key, _ in bag) for bags in batch.item.bags]

    def tower(side: str, x: Tensor) -> Tensor:
        *hidden, last = p.numbered(side)
        for name in hidden:
            x = functional.relu(p.linear(name, x))
        return functional.normalize(p.linear(last, x), dim=1)

    batch = batches[-1]
    u = tower("user", p.side_by_side("users", batch.user))
    v = tower("item", p.side_by_side("items", batch.item))
    items = items_of(batch)
    seen = Counter(item for earlier in batches[:-1] for item in items_of(earlier))
    frequency = torch.tensor([1 + seen[item] for item in items], dtype=torch.float64)
    corrected = u @ v.T / TEMPERATURE - (frequency / frequency.sum()).log()
    losses = []
    for i, item in enumerate(items):
        rivals = [j for j, other in enumerate(items) if j == i or other != item]
        losses.append(corrected[i, rivals].logsumexp(0) - corrected[i, i])
    return (batch.weight[:, 0] * torch.stack(losses)).sum()


LOSSES: dict[str, Callable[[Parameters, Batches], Tensor]] = {
    loss.__name__: loss
    for loss in (lr, fm, deepfm, ffm, wide_deep, dcn_v2, dlrm, din, mmoe, mf, two_tower)
}

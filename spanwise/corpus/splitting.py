"""Seeded splits that keep related records together and balance the types."""

from __future__ import annotations

import hashlib
from typing import Mapping, NamedTuple, Sequence

from spanwise.corpus.balancing import Load, deal
from spanwise.corpus.grouping import (
    Groups,
    Link,
    link_by_meta,
    link_documents,
    link_duplicates,
    link_ids,
    link_patients,
)
from spanwise.corpus.labels import Labels, labels_in
from spanwise.diagnostics import Diagnostic, report
from spanwise.errors import InputError, tr
from spanwise.scoring.passages import squeeze
from spanwise.text.document import Document
from spanwise.text.labelling import is_set_aside
from spanwise.text.patients import patient_ids, patient_keys

DUPLICATE_RULES = ("exact", "near", "loose")

_SHARE_TOLERANCE = 0.25  # A split this far from its share, relatively, is worth a warning.
_BY_ID = "'id'"

_BY_PATIENT = Diagnostic(
    "by_patient", "each patient's records are kept together, by {columns}", informative=True
)
_NO_PATIENT = Diagnostic(
    "patient_missing",
    "{count:,} records have no value for {columns}, so each counts as a patient of its own",
    "Give every record one, or a patient may be in two sets.",
)
_FEW_PATIENTS = Diagnostic(
    "few_patients",
    "there are too few patients in {columns} for {sets} sets, so some are in more than one",
    "The scores will be too good for new patients. Add other patients' notes.",
)
_PARTED = Diagnostic("copies_parted", "at least {count:,} records repeat one in another set")
_UNEVEN = Diagnostic(
    "uneven_split",
    "{name} has {size:.0%} of the records, not {share:.0%}: they form {groups:,} groups, the "
    "largest of {largest:,}",
)


class Division(NamedTuple):
    splits: dict[str, list[Document]]  # Each in the order of the source.
    groups: int
    columns: str  # Those by which patients were kept together, in words. Or empty.
    of_patients: list[Diagnostic]
    of_balance: list[Diagnostic]


def hold_out(
    documents: Sequence[Document], share: float, seed: int, task: str = "entities"
) -> tuple[list[Document], list[Document]]:
    """Divides `documents` into train and dev, with about `share` of `task`'s labels in dev."""
    if not 0 < share < 1:
        raise InputError(tr("the share to hold out is {}", share), "Give one between 0 and 1.")
    splits = divide(documents, {"train": 1 - share, "dev": share}, seed, task)
    return splits["train"], splits["dev"]


def divide(
    documents: Sequence[Document], shares: Mapping[str, float], seed: int, task: str | None = None
) -> dict[str, list[Document]]:
    """For a job that needs sets of its own. It parts patients only if there are too few."""
    try:
        division = split_documents(documents, shares, seed, task=task)
        if division.columns:
            report(_BY_PATIENT.about(columns=division.columns), *division.of_patients)
    except InputError:
        division = split_documents(documents, shares, seed, task=task, by_patient=False)
        report(_FEW_PATIENTS.about(columns=_patient_columns(documents), sets=len(shares)))
    return division.splits


def split_documents(
    documents: Sequence[Document],
    shares: Mapping[str, float],
    seed: int,
    *,
    group_by: Sequence[str] = (),
    by_patient: bool = True,
    duplicates: str = "loose",
    task: str | None = None,
) -> Division:
    """Divides `documents` by `shares`, which are positive, sum to 1 and start with training's.

    Records stay together if they are of one document or patient, share a value of a `group_by` key
    in their meta, or are duplicates. `loose` parts duplicates that chain most of the corpus.
    Entity types are balanced, and attribute values and relation types: only `task`'s, if given.
    """
    records = [document for document in documents if document.text.strip()]
    columns = _patient_columns(records) if by_patient else ""
    kin = (link_ids if columns == _BY_ID else link_patients)(records) if columns else []
    bonds = [*link_documents(records), *kin]
    for key in group_by:
        bonds += link_by_meta(records, key)
    copies = link_duplicates(records, near=duplicates == "near")
    groups = _gather(len(records), bonds, copies, list(shares.values()), duplicates)
    if len(groups) < len(shares):
        raise InputError(
            tr(
                "there is too little data for {} sets (records with text: "
                "{:,}; groups of them that must stay together: {:,})",
                len(shares),
                len(records),
                len(groups),
            ),
            tr("Add other patients' notes, or part those in {} with --mix_patients.", columns)
            if columns
            else "Add data, ask for fewer sets, or give a dev set of your own.",
        )
    # By content, so that the order of the source and of a folder's listing do not matter.
    groups.sort(key=lambda group: _lot(seed, min(squeeze(records[i].text) for i in group)))
    kinds = [labels for labels in labels_in([records], task) if labels.are_classes]
    names = list(shares)
    free, left = _not_set_aside(records, groups, shares)
    loads = [_load([records[i] for i in group], kinds) for group in free]
    split_of = [names.index("dev") if len(free) < len(groups) else 0] * len(records)
    for group, split in zip(free, deal(loads, list(left.values()), seed)):
        for record in group:
            split_of[record] = names.index(list(left)[split])

    dealt = iter(split_of)
    splits: dict[str, list[Document]] = {name: [] for name in names}
    for document in documents:  # A blank record can test nothing, so it goes to training.
        splits[names[next(dealt) if document.text.strip() else 0]].append(document)

    parted = {other for one, other in copies if split_of[one] != split_of[other]}
    of_balance = [_PARTED.about(count=len(parted))] if parted else []
    sizes = {"groups": len(groups), "largest": max(map(len, groups))}
    for split, (name, share) in enumerate(shares.items()):
        size = split_of.count(split)
        if abs(size - share * len(records)) > max(1, _SHARE_TOLERANCE * share * len(records)):
            uneven = _UNEVEN.about(name=name, size=size / len(records), share=share, **sizes)
            of_balance.append(uneven)
    has_column = columns not in ("", _BY_ID)
    unknown = sum(not patient_ids(record.meta) for record in records) if has_column else 0
    of_patients = [_NO_PATIENT.about(count=unknown, columns=columns)] if unknown else []
    return Division(splits, len(groups), columns, of_patients, of_balance)


def _not_set_aside(
    records: Sequence[Document], groups: list[list[int]], shares: Mapping[str, float]
) -> tuple[list[list[int]], Mapping[str, float]]:
    """The groups to deal, and their shares. Those that `spanwise label` set aside are dev's."""
    free = [group for group in groups if not any(is_set_aside(records[i]) for i in group)]
    if "dev" not in shares or not len(shares) <= len(free) < len(groups):
        return groups, shares
    # Dev is filled up only if it is far short: the others were labelled with a model's help.
    lacking = shares["dev"] - 1 + sum(map(len, free)) / len(records)
    left = {**shares, "dev": lacking if lacking > shares["dev"] / 2 else 0}
    return free, {name: share / sum(left.values()) for name, share in left.items() if share}


def _patient_columns(records: Sequence[Document]) -> str:
    """Each is some record's best."""
    best = {key: None for record in records for key in list(patient_ids(record.meta))[:1]}
    return tr(" or ").join(map(repr, patient_keys(best))) or (_BY_ID if link_ids(records) else "")


def _load(group: Sequence[Document], kinds: Sequence[Labels]) -> Load:
    counts = {
        f"{labels.key} {name}": count
        for labels in kinds
        for name, count in labels.count(group).items()
    }
    return Load(len(group), counts)


def _gather(
    count: int, bonds: list[Link], copies: list[Link], shares: list[float], duplicates: str
) -> list[list[int]]:
    """The groups of records. `bonds` always hold; `copies` give way if the rule is `loose`."""

    def joined(copy_limit: float) -> list[list[int]]:
        groups = Groups(count)
        groups.join(bonds)
        groups.join(copies, copy_limit)
        return groups.members()

    def is_divisible(groups: list[list[int]]) -> bool:
        rest = count - max(map(len, groups), default=0)
        return len(groups) >= len(shares) and rest >= (1 - max(shares)) * count / 2

    groups = joined(count)
    # One phrase that many patients share chains them all. Exact copies alone cannot chain.
    if not is_divisible(groups) and (bonds or duplicates == "near"):
        loose = joined(min(shares) * count / 2)
        if duplicates == "loose":
            groups = loose
        elif is_divisible(loose):
            raise InputError(
                tr(
                    "duplicates chain {:,} of the {:,} records into one "
                    "group, which leaves too few for the other sets",
                    max(map(len, groups)),
                    count,
                ),
                "Use --duplicates loose, which keeps patients, documents and --group_by keys "
                "whole, and parts only the duplicates that it must.",
            )
    return groups


def _lot(seed: int, text: str) -> bytes:
    return hashlib.sha256(f"{seed} {text}".encode("utf-8", "surrogatepass")).digest()

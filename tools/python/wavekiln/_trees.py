"""Tuples, lists and dicts, nested in any way. None is an empty one."""

import itertools
from collections.abc import Iterator
from typing import Any

from ._dtypes import Spec


def _has_branches(tree: Any) -> bool:
    return isinstance(tree, tuple | list) and not isinstance(tree, Spec)


def leaves_of(tree: Any) -> list[Any]:
    if isinstance(tree, dict):
        tree = [tree[key] for key in sorted(tree)]
    if _has_branches(tree):
        return [leaf for branch in tree for leaf in leaves_of(branch)]
    return [] if tree is None else [tree]


def rebuilt(tree: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(tree, dict):
        branches = {key: rebuilt(tree[key], leaves) for key in sorted(tree)}
        return {key: branches[key] for key in tree}
    if _has_branches(tree):
        make = getattr(tree, "_make", type(tree))
        return make([rebuilt(branch, leaves) for branch in tree])
    return None if tree is None else next(leaves)


def outline_of(tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: outline_of(branch) for key, branch in tree.items()}
    return tuple(map(outline_of, tree)) if isinstance(tree, tuple | list) else tree is None


def skeleton_of(tree: Any) -> Any:
    """It keeps no leaf alive."""
    return rebuilt(tree, itertools.repeat(0))

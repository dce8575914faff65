"""Questions about statements as they are written, and one way to rearrange them."""

import copy

from .source import Node

STORES = ("assignment", "annotated_assignment", "update")


def is_assign_call(statement: Node) -> bool:
    """Whether it is `y.assign(...)`."""
    call = statement.children[0] if statement.data == "expression_statement" else None
    callee = call.children[0] if call and call.data == "call" else None
    return bool(
        callee and callee.data == "attribute" and callee.children[1] == "assign"
    )


def appended_to(call: Node) -> Node | None:
    """The `items` of `items.append(item)`."""
    if call.data != "call" or call.children[1] is None:
        return None
    callee, given = call.children
    is_append = callee.data == "attribute" and callee.children[1] == "append"
    has_one = given.data == "arguments" and len(given.children) == 1
    if is_append and has_one and given.children[0].data not in ("keyword", "starred"):
        items: Node = callee.children[0]
        return items
    return None


def stores_in(*statements: Node) -> bool:
    """Whether any of them, or of the statements inside them, stores to a tensor."""
    return any(
        is_assign_call(inner) or (inner.data in STORES and _has_subscript(inner))
        for statement in statements
        for inner in statement.iter_subtrees()
    )


def with_rest(branch: Node, rest: list[Node], suite: Node) -> Node:
    """An `if` of `suite`, each of whose ways goes on with the statements after it."""
    test, *ways = branch.children
    blocks = (
        [] if way is None else way.children if way.data == "suite" else [way]
        for way in ways
    )
    return _with_children(
        branch, [test, *(_with_children(suite, b + rest) for b in blocks)]
    )


def _has_subscript(assignment: Node) -> bool:
    last = -1 if assignment.data == "assignment" else 1
    inner = (x for target in assignment.children[:last] for x in target.iter_subtrees())
    return any(each.data == "subscript" for each in inner)


def _with_children(node: Node, children: list[Node]) -> Node:
    made = copy.copy(node)
    made.children = children
    return made

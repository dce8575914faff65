"""A kernel's loop: its stages, its queues, and the loads and stores under it."""

import attrs

from ...dsl.primitives import Stage
from ..diagnostics import Code, CompileError, Span, error
from ..ir import scalars
from ..ir.kernel import (
    Access,
    Extent,
    Form,
    Load,
    Loop,
    Queue,
    Store,
    Succession,
    Value,
    View,
)
from . import views
from .host_code import HostCode
from .things import AlreadyReported, Index, Slice, Thing, is_tuple
from .values import Values, length_mismatch


@attrs.define
class _Content:
    """What a queue holds in this turn of the loop."""

    value: Value | None  # None after a refused fill
    span: Span
    read: bool = False


class LoopBody:
    """Collects one kernel's loads and stores.

    Statements outside any `for` collect in a body with no `loop`; their tensors stand
    for all of their elements.
    """

    def __init__(
        self, code: HostCode, values: Values, loop: Loop | None, staged: bool = False
    ) -> None:
        self.loop = loop
        self.index = Index()
        self.stage: Stage | None = None
        self.stores: dict[Access, Store] = {}
        self.successions: dict[object, Succession] = {}
        self.used_queues: set[Queue] = set()
        self._code = code
        self._values = values
        self._staged = staged
        self._contents: dict[Queue, _Content] = {}
        self._load_queues: dict[Value, Queue] = {}
        self._last_read: Queue | None = None

    @property
    def kind(self) -> str:
        return self.loop.kind if self.loop else "whole"

    @property
    def owner(self) -> object:
        """Loads outside a loop stay valid until the next launch."""
        return self if self.loop else self._code.path.launches

    def load_of(self, value: Value) -> Load:
        return Load(value, self._load_queues.get(value))

    # Tensors

    def is_transfer(self, index: Thing) -> bool:
        """Whether `x[index]` is data of this turn, rather than a narrower view."""
        if isinstance(index, Slice):
            return self.kind == "rows" and index.is_full
        return any(
            isinstance(i, Index) for i in (index if is_tuple(index) else [index])
        )

    def access(self, view: View, index: Thing, span: Span) -> Access:
        """What `view[index]` covers; with an index of None, what `view` alone does."""
        shape = views.shape_of(view, span)
        if self.kind == "rows":
            return self._row_access(view, index, span)
        if view.pitch is not None:
            message = "a slice of the last axis works only under dl.rows"
            raise error(Code.BAD_INDEX, span, message, "loop over dl.rows")
        if index is None and shape == scalars.shape():
            return Access(
                view, Form(Extent.TILE if self.kind == "tiles" else Extent.ROW)
            )
        if self.loop and index is not self.index:
            message = f"in this loop, `{view.name}` takes the loop's index and no other"
            raise error(Code.BAD_INDEX, span, message, f"write `{view.name}[tile]`")
        return Access(
            view, Form(Extent.TILE, view.group if self.kind == "tiles" else 1)
        )

    def _row_access(self, view: View, index: Thing, span: Span) -> Access:
        if view.step is not None:
            message = "dl.strided views do not work under dl.rows"
            raise error(Code.BAD_INDEX, span, message, "loop over dl.tiles")
        if isinstance(index, Slice) and view.pitch is None:
            return Access(view, Form(Extent.COLUMN))
        if index is self.index:
            return Access(view, Form(Extent.TILE))
        if is_tuple(index) and len(index) == 2 and index[0] is self.index:
            if isinstance(index[1], Slice):
                view = views.cut_columns(self._code, view, index[1], span)
                return Access(view, Form(Extent.TILE))
            if index[1] == scalars.ZERO and view.pitch is None:
                return Access(view, Form(Extent.ROW))
        message = f"`{view.name}` cannot be used like this under dl.rows"
        help = (
            "write x[row], x[row, a:b], x[row, 0] for one a row, or x[:] for all rows"
        )
        raise error(Code.BAD_INDEX, span, message, help)

    def load(self, access: Access, span: Span) -> Value:
        view = access.view
        if not view.readable:
            message = f"`{view.name}` is an output, which is never read"
            help = "annotate it dl.InOut to update it in place"
            raise error(Code.READ_OF_OUTPUT, span, message, help)
        self._check_stage(Stage.COPY_IN, f"a read of `{view.name}`", span)
        if access in self.stores:
            return self._values.rounded(self.stores[access].value, span)
        self._follow_stores(access, True, span)
        return self._values.load(access, self.owner, span)

    def store(self, access: Access, thing: Thing, target: Span, span: Span) -> None:
        view, form = access
        if not view.writable:
            raise write_to_input(view, target)
        self._check_stage(Stage.COPY_OUT, f"a write to `{view.name}`", target)
        if form.extent is Extent.COLUMN:
            message = f"every row would write `{view.name}[:]`"
            raise error(Code.BAD_INDEX, target, message, f"write `{view.name}[row]`")
        queue = self._drained_queue(thing, span) if self._staged else None
        value = self._values.coerce(thing, view.dtype, span)
        if value.form == Form(Extent.ROW) and self._holds_one_a_row(view):
            access = Access(view, form := value.form)
        spreads = form == Form(Extent.TILE) and value.form and value.form.multiple == 1
        if value.form not in (None, form) and not spreads:
            raise length_mismatch(value.form or form, form, span)
        if access not in self.stores:
            self._follow_stores(access, False, target)
        self.stores[access] = Store(access, value, queue, target)

    def _follow_stores(self, access: Access, is_read: bool, span: Span) -> None:
        for stored in self.stores:
            succession = Succession(stored, access, is_read, span)
            self.successions.setdefault((stored, access, is_read), succession)

    def _holds_one_a_row(self, view: View) -> bool:
        """Whether a reduction stored to `view` is stored as it is, not broadcast."""
        code = self._code
        if view.pitch is not None or view.step is not None:
            return False
        if self.loop and view.shape == self.loop.shape:
            return False
        return not code.is_operator or view.parameter in code.path.shaped

    # Queues

    def fill(self, queue: Queue, thing: Thing, target: Span, span: Span) -> None:
        earlier = self._contents.get(queue)
        self.abandon(queue, target)
        if self.stage in (None, Stage.COPY_OUT):
            help = "fill it under `with dl.copy_in:` or `with dl.compute:` in the loop"
            message = f"`{queue.name}` is filled {self._place()}"
            raise error(Code.WRONG_STAGE, target, message, help)
        loaded = isinstance(thing, Value) and thing.op == "load"
        if self.stage is Stage.COPY_IN:
            if not loaded or self._last_read is not None:
                raise _computes_in(self.stage, span)
            self._load_queues.setdefault(thing, queue)
        value = self._values.coerce(thing, queue.dtype, span)
        self._contents[queue] = _Content(self._values.rounded(value, span), target)
        if earlier and not earlier.read:
            raise _not_drained(queue, earlier.span, "is filled again before it is read")

    def abandon(self, queue: Queue, span: Span) -> None:
        """After a refused fill, so that the queue causes no second error."""
        self.used_queues.add(queue)
        self._contents[queue] = _Content(None, span, read=True)

    def read(self, queue: Queue, span: Span) -> Value:
        self.used_queues.add(queue)
        content = self._contents.get(queue)
        if content:
            content.read = True
        if self.stage in (None, Stage.COPY_IN):
            help = "read it under `with dl.compute:` or `with dl.copy_out:` in the loop"
            message = f"`{queue.name}` is read {self._place()}"
            raise error(Code.WRONG_STAGE, span, message, help)
        if content is None:
            message = f"`{queue.name}` is read before it is filled"
            help = f"fill it in an earlier stage: `{queue.name}[:] = ...`"
            raise error(Code.QUEUE_NOT_FILLED, span, message, help)
        if content.value is None:
            raise AlreadyReported
        self._last_read = queue
        return content.value

    def start_statement(self) -> None:
        self._last_read = None

    def check_naming(self, thing: Thing, span: Span) -> None:
        """A name may be given to a value only in the compute stage."""
        if self.stage in (Stage.COPY_IN, Stage.COPY_OUT) and isinstance(thing, Value):
            raise _computes_in(self.stage, span)

    def undrained(self) -> list[CompileError]:
        return [
            _not_drained(queue, content.span, "is filled but never drained")
            for queue, content in self._contents.items()
            if not content.read
        ]

    def _drained_queue(self, thing: Thing, span: Span) -> Queue:
        queue = self._last_read
        if queue is not None and isinstance(thing, Value):
            content = self._contents[queue].value
            if content and _unviewed(thing) is _unviewed(content):
                return queue
        raise _computes_in(Stage.COPY_OUT, span)

    def _place(self) -> str:
        return f"in dl.{self.stage.value}" if self.stage else "outside any stage"

    def _check_stage(self, wanted: Stage, what: str, span: Span) -> None:
        if self._staged and self.stage is not wanted:
            help = f"move it under `with dl.{wanted.value}:`, and go through a queue"
            raise error(Code.WRONG_STAGE, span, f"{what} {self._place()}", help)


def write_to_input(view: View, span: Span) -> CompileError:
    message = f"`{view.name}` is an input, which is never written"
    help = "write to a dl.Out, or annotate it dl.InOut"
    return error(Code.WRITE_TO_INPUT, span, message, help)


def _unviewed(value: Value) -> Value:
    return value.operands[0] if value.op == "view" else value


def _computes_in(stage: Stage, span: Span) -> CompileError:
    copy = "`queue[:] = x[tile]`" if stage is Stage.COPY_IN else "`y[tile] = queue`"
    message = f"dl.{stage.value} only copies, as in {copy}"
    return error(Code.WRONG_STAGE, span, message, "move this under `with dl.compute:`")


def _not_drained(queue: Queue, span: Span, what: str) -> CompileError:
    help = "read it in dl.compute or copy it out in dl.copy_out, or remove it"
    return error(Code.QUEUE_NOT_DRAINED, span, f"`{queue.name}` {what}", help)

"""The stages of a loop, and what its queues hold in one turn."""

import attrs

from ...dsl.primitives import Stage
from ..diagnostics import Code, CompileError, Span, error
from ..ir.kernel import Load, Queue, Value
from .things import AlreadyReported, Thing
from .values import Values


@attrs.define
class _Content:
    """What a queue holds in this turn of the loop."""

    value: Value | None  # None after a refused fill
    span: Span
    read: bool = False


class Stages:
    def __init__(self, values: Values, staged: bool) -> None:
        self.stage: Stage | None = None
        self.used_queues: set[Queue] = set()
        self.load_queues: dict[Value, Queue] = {}
        self.read_back: Value | None = None  # what the last read of a store has found
        self._values = values
        self._staged = staged
        self._contents: dict[Queue, _Content] = {}
        self._last_read: Queue | None = None

    def fill(self, queue: Queue, thing: Thing, target: Span, span: Span) -> Value:
        """Gives what the queue then holds."""
        earlier = self._contents.get(queue)
        self.abandon(queue, target)
        if self.stage in (None, Stage.COPY_OUT):
            help = "fill it under `with dl.copy_in:` or `with dl.compute:` in the loop"
            message = f"`{queue.name}` is filled {self._place()}"
            raise error(Code.WRONG_STAGE, target, message, help)
        loaded = isinstance(thing, Load) or thing is self.read_back
        if self.stage is Stage.COPY_IN:
            if not (loaded and isinstance(thing, Value)) or self._last_read is not None:
                raise _computes_in(self.stage, span)
            self.load_queues.setdefault(thing, queue)
        held = self._values.rounded(self._values.coerce(thing, queue.dtype, span), span)
        self._contents[queue] = _Content(held, target)
        if earlier and not earlier.read:
            raise _not_drained(queue, earlier.span, "is filled again before it is read")
        return held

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
        self._last_read = self.read_back = None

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

    def drained_queue(self, thing: Thing, span: Span) -> Queue | None:
        """The queue that a store takes `thing` from, in a loop that has stages."""
        if not self._staged:
            return None
        queue = self._last_read
        if queue is not None and isinstance(thing, Value):
            content = self._contents[queue].value
            if content and _unviewed(thing) is _unviewed(content):
                return queue
        raise _computes_in(Stage.COPY_OUT, span)

    def _place(self) -> str:
        return f"in dl.{self.stage.value}" if self.stage else "outside any stage"

    def check(self, wanted: Stage, what: str, span: Span) -> None:
        if self._staged and self.stage is not wanted:
            help = f"move it under `with dl.{wanted.value}:`, and go through a queue"
            raise error(Code.WRONG_STAGE, span, f"{what} {self._place()}", help)


def _unviewed(value: Value) -> Value:
    return value.operands[0] if value.op.name == "view" else value


def _computes_in(stage: Stage, span: Span) -> CompileError:
    copy = "`queue[:] = x[tile]`" if stage is Stage.COPY_IN else "`y[tile] = queue`"
    message = f"dl.{stage.value} only copies, as in {copy}"
    return error(Code.WRONG_STAGE, span, message, "move this under `with dl.compute:`")


def _not_drained(queue: Queue, span: Span, what: str) -> CompileError:
    help = "read it in dl.compute or copy it out in dl.copy_out, or remove it"
    return error(Code.QUEUE_NOT_DRAINED, span, f"`{queue.name}` {what}", help)

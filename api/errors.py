"""The errors that the front door adds to the compiler's and the runtime's."""


class ArgumentError(ValueError):
    """A call's arguments do not suit the operator. Nothing was launched."""

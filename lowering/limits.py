"""The sizes past which a program is refused. docs/language.md lists them."""

MAX_SOURCE_CHARACTERS = 256 * 1024  # of one file
MAX_NESTING = 100  # of statements and expressions together
MAX_SYNTAX_ERRORS = 20  # reported for one function
MAX_CALL_DEPTH = 16
MAX_STEPS = 200_000  # expressions and statements checked, unrolled and inlined
ITEMS_A_STEP = 4  # a tuple is one more step for each so many items
MAX_UNROLL = 256  # turns of one constant loop, and items of one tuple
MAX_VALUES = 2000  # operations in one kernel
MAX_SWEEPS = 48  # of one launch
MAX_SIGNATURES = 256
MAX_PARAMETERS = 48
MAX_CASES = 32  # into which tests of the parameters split one signature
MAX_TURNS = 1_000_000  # of a host loop, with the loops inside it
MAX_BUFFERS = 4  # of one queue

# These three size the arrays of support/dslc_call.h too.
MAX_RANK = 8
MAX_LAUNCHES = 16
MAX_OPERANDS = 64

# Of any list, as dslc::kMaxItems. CANN's aclnn executor takes no longer tensor list.
MAX_ITEMS = 256
MAX_CALL_STEPS = 2048  # of a launch in steps, as dslc::kMaxSteps

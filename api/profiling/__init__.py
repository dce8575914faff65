"""`Operator.profile`: how long a call takes, and why."""

from .profile import Profile, profile_call

__all__ = ["Profile", "profile_call"]

"""The ways in which the ledger says no. Nothing was written when one of these is raised."""

from aboveboard.errors import InputError


class NotAuthenticatedError(InputError):
    """The key or the account belongs to nobody here."""


class NotAllowedError(InputError):
    """The person lacks the role or the limit, or the step needs somebody else."""


class NotFoundError(InputError):
    """No such entry, case, item or person."""


class ConflictError(InputError):
    """The step does not follow from what the log already holds."""


class ErasedError(ConflictError):
    """The application's key was destroyed."""


class StorageError(InputError):
    """The database cannot be reached, is full, or is damaged."""

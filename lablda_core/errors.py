"""The errors that users see. Each message is one line that names the cause and what to change."""


class LabldaError(Exception):
    """Anything that lablda can explain in one line."""


class InputError(LabldaError, ValueError):
    """Bad data or settings: trying again would not help."""


class TransientError(LabldaError):
    """A passing fault, such as a dropped download: worth another try."""

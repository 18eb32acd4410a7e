"""What the package raises. Your history is unchanged in every case."""


class CompactionError(Exception):
    """The base of all the others."""


class ConfigError(CompactionError, ValueError):
    """A setting is unknown or has a bad value."""


class FormatError(CompactionError, ValueError):
    """A body or a saved session cannot be read."""


class NoRoomError(CompactionError):
    """What must stay does not fit, however much is summarised."""


class OtherConversationError(CompactionError):
    """The history is not the one that this session belongs to."""


class SummaryError(CompactionError):
    """No model wrote a summary, and `on_failure` is "error"."""


class InternalError(CompactionError):
    """A fault in the library itself."""

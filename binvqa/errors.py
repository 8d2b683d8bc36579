"""The errors that reach users as one message, without a traceback."""


class BinvqaError(Exception):
    """Something the user can cure. The message names the file or setting, the cause and, where known, the cure."""


class DataError(BinvqaError):
    """A file's content is wrong. Reading it again gives the same error."""


class StorageError(BinvqaError):
    """A folder or bucket could not be read or written. Says nothing about the data, so it is never cached."""


class Diverged(BinvqaError):
    """A loss is no longer finite. That ends a job, but in a search it only rules the settings out."""

    def __init__(self, epoch: int, learning_rate: float) -> None:
        super().__init__(epoch, learning_rate)
        self.epoch, self.learning_rate = epoch, learning_rate

    def __str__(self) -> str:
        return f"training diverged in epoch {self.epoch}; lower learning_rate from {self.learning_rate}"

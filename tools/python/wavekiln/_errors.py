class Error(ValueError):
    """A mistake in a graph or its inputs, or a failure of the device."""


class LimitError(Error):
    """A sound request that is past a limit of wavekiln or of the device."""


class UnsupportedError(Error):
    """The device lacks a feature, or a model uses an op that wavekiln lacks."""

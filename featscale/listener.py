"""Whoever hears what a job has to say."""


class Listener:
    """This one ignores it."""

    def note(self, text: str, important: bool = False) -> None:
        pass

    def progress(self, label: str, share: float) -> None:
        pass

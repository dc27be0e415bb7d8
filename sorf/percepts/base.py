"""What every recognizer does."""

from sorf.core.stage import Stage
from sorf.core.traits import WORDS


class Recognizer(Stage):
    kind = "recognizer"

    def needs(self) -> set[str]:
        return {WORDS}

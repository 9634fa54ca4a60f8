"""A study that the loans cannot bear is reported as not measured. It never stops the training of a sound card."""

from collections.abc import Callable

from aboveboard.validation.results import Finding


class Attempts:
    """`failures` has a sentence for each study that gave no result."""

    def __init__(self) -> None:
        self.failures: list[str] = []

    def measure[Result](self, what: str, study: Callable[[], Result]) -> Result | None:
        try:
            return study()
        except (ValueError, ArithmeticError) as error:  # InputError, and the errors of NumPy and the learners
            # What follows the first sentence is a remedy for a spec that the user did not write.
            cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
            self.failures.append(f"{what} was not measured, because {cause}.")
            return None

    @property
    def findings(self) -> list[Finding]:
        return [Finding("not_measured", "low", " ".join(self.failures))] if self.failures else []

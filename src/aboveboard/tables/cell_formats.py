"""What an .xlsx cell shows but fastexcel does not report: percent signs, leading zeros, and errors such as #DIV/0!."""


class Formats:
    def column(self, position: int) -> list[tuple[int, str]]:
        return []


def read_formats(data: bytes, sheet: str) -> Formats:
    return Formats()

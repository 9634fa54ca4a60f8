"""Small input files for tests."""

from aboveboard.tables import read


def table_of(folder, content, name="loans.csv", **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read(path, **options)


def cells_of(table):
    return {name: table.text(name).to_list() for name in table.names}

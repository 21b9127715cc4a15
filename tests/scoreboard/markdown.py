"""Tables, and the parts of a page that are written by the scoreboard."""

END = "<!-- End. -->"


def table(headings, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def columns_in(text):
    """The cells of all tables, by the heading of their column and then by their row's label."""
    columns, headings = {}, None
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if not cells or not headings:
            headings = cells
        elif cells[0] != "---":
            for heading, cell in zip(headings[1:], cells[1:], strict=True):
                columns.setdefault(heading, {})[cells[0]] = cell
    return columns


def start_of(name):
    return f"<!-- Written by `make scoreboard`: {name}. -->"


def split(page, name):
    """The text before the part, the part, and the text after it."""
    before, start, rest = page.partition(start_of(name))
    part, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"the page lacks {start_of(name)} or {END}")
    return before + start, part, end + after


def with_part(page, name, text):
    before, _, after = split(page, name)
    return f"{before}\n\n{text}\n\n{after}"

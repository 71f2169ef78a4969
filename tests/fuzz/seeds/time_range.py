"""Each form of a range."""

RANGES = ["1.5-3", "-500ms", "1h 30min", "2d-", "14:05-14:10:30",
          "2027-01-15 09:00-2027-01-16T00:01"]


def generate(sonde, out):
    for number, text in enumerate(RANGES):
        (out / str(number)).write_text(text)

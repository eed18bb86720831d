"""Tab-separated values, quoted as CSV is."""

from functools import partial

from citeprompt.report.formats import csv

write = partial(csv.write, separator="\t")

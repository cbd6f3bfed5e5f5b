"""What the ends of files' names mean."""

import os
import re

FASTA = ("fa", "fasta", "fna", "fas", "fsa")
GENBANK = ("gb", "gbk", "gbff", "genbank")
FOREIGN = ("csv", "xlsx", "xls", "json", "gtf", "wig", "bb", "bigbed", "vcf", "pdf", "png", "jpg", "svg")  # no scan's

ENDING = re.compile(r"\.([a-z0-9]+?)(?:\.(gz|bgz|bz2|xz|zst))?$", re.IGNORECASE)


def ending_of(path: str | os.PathLike[str]) -> tuple[str, str]:
    """The format's extension and the compression's, in lower case. Either may be empty."""
    found = ENDING.search(os.fspath(path).lower())
    return (found[1], found[2] or "") if found else ("", "")

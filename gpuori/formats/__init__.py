"""Files in and out: FASTA and BED."""

"""Many genomes in one command, on one machine or on a cluster."""

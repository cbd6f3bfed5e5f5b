"""From a stream of bases to calls: batching, the scan loop and peak calling."""

"""Many small jobs on workers, with this process as the one writer."""

"""Running tasks on cores or a cluster, with checkpoints, progress and cancellation."""

"""Pattern files, in and out: `reading` and `writing` choose among the formats, which have a file each."""

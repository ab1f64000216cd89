"""Times gc, fsck, log and show on stores of growing size, and prints a Markdown table.

    python tests/bench/upkeep.py [NODES ...]

The stores hold imports of 100,000 distinct nodes each, whose tiles are drawn from a soup's ash.
"""

import json
import sys
import tempfile
from statistics import median

from fields import ash_field
from measuring import header, lifestore, row, stored_megabytes

from lifestore import Store, parse_number

NODES_IN_AN_IMPORT = 100_000

if __name__ == "__main__":
    header("Nodes", "`fsck`, s", "MB", "`gc`, s", "MB", "`log`, s", "`show`, s", "Bytes a node", "After `gc`")
    with tempfile.TemporaryDirectory() as folder:
        Store.init(folder).close()
        imports = 0
        for nodes in map(parse_number, sys.argv[1:] or ["5e5", "1.5e6", "5e6"]):
            with Store.open(folder) as store:
                while imports * NODES_IN_AN_IMPORT < nodes:
                    store.import_pattern(ash_field(NODES_IN_AN_IMPORT, imports), f"field-{imports}")
                    imports += 1
            before = stored_megabytes(folder)
            log, show = (
                median(lifestore(folder, name, "field-0").seconds for _ in range(5))
                for name in ("log", "show")
            )
            fsck, gc = (lifestore(folder, name, "--json", watch_memory=True) for name in ("fsck", "gc"))
            count = json.loads(fsck.output)["nodes"]
            sizes = (f"{megabytes * 1e6 / count:.0f}" for megabytes in (before, stored_megabytes(folder)))
            row(
                f"{count:,}",
                fsck.seconds,
                f"{fsck.anonymous:.0f}",
                gc.seconds,
                f"{gc.anonymous:.0f}",
                log,
                show,
                *sizes,
            )

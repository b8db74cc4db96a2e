"""Check that every table of a run equals another's: python tests/same_results.py FIRST SECOND"""

import sys
from pathlib import Path

import pyarrow.parquet as pq

first, second = map(Path, sys.argv[1:])
names = [path.relative_to(second) for path in second.rglob("*.parquet")]
different = [n for n in names if not pq.read_table(first / n).equals(pq.read_table(second / n))]
assert names and not different, different
print(f"All {len(names)} tables are identical.")

import subprocess
import sys


def test_locks_are_removed_only_if_they_are_ours_and_no_run_is_alive(tmp_path):
    locks = tmp_path / ".snakemake/locks"
    locks.mkdir(parents=True)
    (locks / "0.output.lock").write_text("results/a/table.parquet\n")
    (locks / "1.output.lock").write_text("other/workflow.txt\n")
    prefix = [sys.executable, "-c"]
    imports = "from lhc_anomaly.runtime.locks import *; "

    def list_remaining():
        subprocess.run(
            [*prefix, f"{imports}remove_stale_locks('results/a')"], cwd=tmp_path, check=True
        )
        return sorted(path.name for path in locks.iterdir())

    job = [*prefix, f"{imports}mark_running(); print(flush=True); input()"]
    with subprocess.Popen(
        job, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        assert len(list_remaining()) == 2
        process.kill()
    assert list_remaining() == ["1.output.lock"]

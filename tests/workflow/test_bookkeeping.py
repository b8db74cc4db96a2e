from helpers import ROOT, Study


def test_a_rule_without_a_fingerprint_stops_the_run(tmp_path):
    root = tmp_path / "copy"
    root.mkdir()
    for name in ("config", "resources", "workflow"):
        (root / name).symlink_to(ROOT / name)
    unlogged = 'rule unlogged:\n    output:\n        touch("made")\n\n\n'
    (root / "Snakefile").write_text(unlogged + (ROOT / "Snakefile").read_text())
    output = Study(tmp_path, {}, root).run("made", "--dry-run", fails=True)
    assert "rule unlogged got no fingerprint" in output

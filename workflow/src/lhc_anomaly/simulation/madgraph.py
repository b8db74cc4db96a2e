"""The commands that make MadGraph integrate a process."""

from pathlib import Path

from lhc_anomaly.simulation.vertices import INDICES, render_model_additions


def write_madgraph_cards(
    folder: Path, process: str, alpha: float | None, generate: str, run: str
) -> None:
    """Write MadGraph's commands and, for a vertex, the additions to the model."""
    folder.mkdir(parents=True, exist_ok=True)
    commands = [
        "set automatic_html_opening False",
        "set notification_center False",
        "set auto_update 0",
        "import model ./model",
        generate,
        "output process -nojpeg",
    ]
    (folder / "process.mg5").write_text("\n".join(line.strip() for line in commands) + "\n")
    (folder / "run.mg5").write_text(run)
    if process in INDICES and alpha is not None:
        for name, text in render_model_additions(process, alpha).items():
            (folder / name).write_text(text)

"""From the words that a user typed to Snakemake's arguments."""

import glob
import hashlib
import json
import os
import re
from importlib.util import find_spec
from itertools import pairwise, takewhile
from pathlib import Path

from lhc_anomaly.config.loading import read_yaml
from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.installation import get_install_command
from lhc_anomaly.runtime.root import workflow_root

TARGETS = (
    "demo",
    "all",
    "dijet",
    "aqgc",
    "search",
    "limits",
    "outliers",
    "search_trials",
    "taggers",
)
YAML = (".yaml", ".yml")
GREEDY = ("--configfile", "--configfiles", "--config", "-C", "--sdm", "--quiet", "-q")
RULE_LISTS = ("--forcerun", "-R", "--until", "-U", "--omit-from", "-O")
BUILT_IN_EXECUTORS = ("local", "dryrun", "touch")
SWITCHES = ("--dry-run", "-n")


def _store_config(name: str, contents: bytes) -> Path:
    path = Path(".snakemake", "configs", hashlib.sha256(contents).hexdigest()[:16], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents)
    return path


def expand_config_tabs(word: str) -> str:
    """Swap a YAML file that has tabs, which Snakemake refuses, for a copy with spaces.

    Lines indented with tabs beside lines indented with spaces are ambiguous, and stay refused.
    """
    flag = "--configfile=" if word.startswith("--configfile=") else ""
    path = Path(word.removeprefix(flag))
    if path.suffix not in YAML or not path.is_file():
        return word
    text = path.read_bytes()
    if b"\t" not in text or len(set(re.findall(rb"^([ \t])[ \t]*[^#\s]", text, re.MULTILINE))) > 1:
        return word
    return f"{flag}{_store_config(path.name, text.expandtabs())}"


def move_targets_first(arguments: list[str]) -> list[str]:
    """Move targets out from behind the options that would take them for more of their values."""
    targets, others, option, values = [], [], "", 0
    for word in arguments:
        is_target = word in TARGETS or (word.startswith("results/") and not word.endswith(YAML))
        if word.startswith("-"):
            option, values = word.partition("=")[0], word.count("=")
        elif is_target and (not option or (option in GREEDY and values) or option in SWITCHES):
            targets.append(word)
            continue
        else:
            option, values = option if option in GREEDY + RULE_LISTS else "", values + 1
        others.append(word)
    return sorted(targets, key=lambda word: word != "demo") + others


def _prepend_config(config: Path, arguments: list[str]) -> list[str]:
    """Add a configuration file. The user's files come later, and so take precedence."""
    flags = [at for at, word in enumerate(arguments) if word.startswith("--configfile")]
    if not flags:
        return [*arguments, "--configfile", str(config)]
    flag, _, value = arguments[at := flags[0]].partition("=")
    return [*arguments[:at], flag, str(config), *filter(None, [value]), *arguments[at + 1 :]]


def _choose_study_name(files: list[str]) -> str:
    """Name a study after the first file, or after more of its path if that name is taken."""
    paths = [Path(file).expanduser().absolute() for file in files]
    key = "\n".join(sorted(map(os.path.normpath, paths))).encode(errors="surrogateescape")
    stem = paths[0].name.partition(".")[0]
    candidates = (
        stem,
        f"{paths[0].parent.name}_{stem}",
        f"{stem}_{hashlib.sha256(key).hexdigest()[:8]}",
    )
    for candidate in candidates:
        name = re.sub(r"[^\w-]+", "_", candidate).strip("_-") or "search"
        record = Path(".snakemake", "studies", name)
        is_taken = record.read_bytes() != key if record.exists() else Path("results", name).exists()
        if not is_taken:
            break
    if glob.glob(str(paths[0]), recursive=True) or paths[0].exists():  # noqa: PTH207
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_bytes(key)
    return name


def convert_event_files(arguments: list[str]) -> list[str]:
    """Turn the files in `search FILE...` into a study that is named after the first of them."""
    leading = list(takewhile(lambda word: not word.startswith("-"), arguments))
    files = [word for word in leading if word not in TARGETS and re.search(r"[./*]", word)]
    files = [word for word in files if not word.startswith("results/")]
    if not (files and {"search", "limits", "outliers"} & set(leading)):
        return arguments
    settings = {"study": _choose_study_name(files), "samples": {"data": {"files": files}}}
    settings |= {"search": {"sample": "data"}, "outliers": {"sample": "data"}}
    config = _store_config("files.yaml", json.dumps(settings, ensure_ascii=False).encode())
    targets = [word for word in leading if word not in files]
    return _prepend_config(config, targets + arguments[len(leading) :])


def require_valid_yaml(arguments: list[str]) -> None:
    """Parse the configuration files, since Snakemake names neither file nor line of an error."""
    option = ""
    for word in (part for text in arguments for part in re.split(r"(?<=^--configfile)=", text)):
        if word.startswith("-"):
            option = word
        elif option.startswith("--configfile") and word.endswith(YAML) and Path(word).is_file():
            read_yaml(word)


def require_executor(arguments: list[str]) -> None:
    """Refuse an executor, named by `--executor` or in a profile, whose plugin is not installed."""
    options = dict(pairwise(part for word in arguments for part in word.split("=", 1)))
    executor = options.get("--executor") or options.get("-e")
    profile = Path(options.get("--profile", ""), "config.yaml")
    if not executor and "--profile" in options and profile.is_file():
        executor = read_yaml(profile).get("executor")
    package = f"snakemake-executor-plugin-{executor}"
    if executor and executor not in BUILT_IN_EXECUTORS and not find_spec(package.replace("-", "_")):
        raise InputError(
            f"the executor {executor!r} is not installed. Run: {get_install_command(package)}"
        )


def build_snakemake_arguments(arguments: list[str]) -> list[str]:
    """Add the packaged Snakefile, profiles and demo configuration to the user's arguments."""
    root = workflow_root()
    arguments = move_targets_first(convert_event_files(list(map(expand_config_tabs, arguments))))
    profiles = root / "workflow" / "profiles"
    for at, word in enumerate(arguments[1:], start=1):
        if arguments[at - 1] == "--profile" and word in ("slurm", "htcondor"):
            arguments[at] = word if Path(word).is_dir() else str(profiles / word)
    if arguments[:1] == ["demo"]:
        del arguments[0]
        if not arguments or not (arguments[0] in TARGETS or arguments[0].startswith("results/")):
            arguments.insert(0, "demo")  # the target, unless others are named
        arguments = _prepend_config(root / "config" / "demo.yaml", arguments)
    if not any(
        word.startswith(("--cores", "-c", "--jobs", "-j", "--profile")) for word in arguments
    ):
        arguments += ["--cores", "all"]
    return [*arguments, "--snakefile", str(root / "Snakefile")]

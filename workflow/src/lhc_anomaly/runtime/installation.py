"""How to add an optional requirement to the running environment."""

import shlex
import sys
from importlib.util import find_spec


def get_install_command(requirement: str) -> str:
    """Return the shell command that installs `requirement`. Environments of uv may lack pip."""
    if find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", requirement])
    return shlex.join(["uv", "pip", "install", "--python", sys.executable, requirement])

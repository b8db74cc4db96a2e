"""Networks on the particles of jets. They need PyTorch, which is an optional extra."""

from importlib.util import find_spec

from lhc_anomaly.errors import InputError
from lhc_anomaly.runtime.installation import get_install_command


def require_torch(user: str) -> None:
    """Say what to install if PyTorch is missing, without importing it."""
    if find_spec("torch") is None:
        command = get_install_command("torch")
        raise InputError(f"{user} needs PyTorch, the extra `networks`: run `{command}`")

"""Where the networks train."""

from sensors.core.errors import InputError, require


def torch_device(name: str) -> str:
    """A device that torch can use. `auto` takes a CUDA GPU if there is one."""
    torch = require("torch", "lstm")
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(1, device=name)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"torch cannot use the device {name!r}; give 'cpu' or 'auto'") from error
    return name

"""What the lanes of a warp do together."""

from .language.warp import *  # noqa: F403
from .language.warp import __all__ as __all__

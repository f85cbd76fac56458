"""What the blocks of a cluster do together."""

from .language.cluster import *  # noqa: F403
from .language.cluster import __all__ as __all__

"""What the threads of a block do together."""

from .language.block import *  # noqa: F403
from .language.block_ops import *  # noqa: F403
from .language.block_ops import __all__ as __all__

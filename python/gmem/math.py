"""Functions of each element, and ways to make vectors."""

from .language.math import *  # noqa: F403
from .language.vectors import arange, full, zeros  # noqa: F401

"""`Value`, and the functions that pick among values."""

from .language.arithmetic import maximum, minimum
from .language.values import Operand, Value
from .language.vectors import vector, where

__all__ = ["Operand", "Value", "maximum", "minimum", "vector", "where"]

"""Machine code that gives the same bits on every processor.

IEEE 754 fixes the result of + − × ÷ √ and the fused multiply-add. Everything here is built from
those alone, in an order that the source spells out, and the compiler may not change that order.
`expressions`, `elementary` and `folders` do not import Numba.
"""

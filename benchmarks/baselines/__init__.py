"""The methods that the product is compared with.

A package from the `bench` extra is imported only in the function that uses it, so that every
module can be imported without that extra.
"""

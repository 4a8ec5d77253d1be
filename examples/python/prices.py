"""Prices as customers type them."""

from decimal import Decimal


def parse(text):
    return Decimal(text)

"""A synthetic small-business portfolio and its spec. No business, person or loan in it is real."""

from importlib import resources

from aboveboard.demo.portfolio import Portfolio, generate

__all__ = ["Portfolio", "generate", "spec_text"]


def spec_text() -> str:
    return resources.files(__name__).joinpath("spec.toml").read_text(encoding="utf-8")

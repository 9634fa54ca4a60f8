"""A synthetic small-business portfolio, its spec and its policy. No business, person or loan in it is real."""

from importlib import resources

from aboveboard.demo.portfolio import Portfolio, generate

__all__ = ["Portfolio", "generate", "policy_text", "spec_text"]


def spec_text() -> str:
    return _text("spec.toml")


def policy_text() -> str:
    return _text("policy.toml")


def _text(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")

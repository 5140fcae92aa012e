"""A name as source code reaches it."""

from typing import NamedTuple

DSL = "cutlass"


class Name(NamedTuple):
    """`from a.b import c` imports two of its three parts, and gets the last as an attribute."""

    parts: tuple[str, ...]
    imported: int
    keyword: str = ""  # of a call

    @classmethod
    def of_module(cls, dotted: str) -> "Name":
        parts = tuple(dotted.split("."))
        return cls(parts, len(parts))

    @property
    def is_dsl(self) -> bool:
        return self.parts[0] == DSL

    def then(self, *attributes: str) -> "Name":
        return Name(self.parts + attributes, self.imported)

    def steps(self) -> list["Name"]:
        """From the package down to the name itself."""
        ends = range(1, len(self.parts) + 1)
        return [Name(self.parts[:end], min(end, self.imported)) for end in ends] + [self] * bool(self.keyword)

    @property
    def key(self) -> str:
        return f"{self} {self.imported}"

    def __str__(self) -> str:
        return ".".join(self.parts) + (f"({self.keyword}=)" if self.keyword else "")

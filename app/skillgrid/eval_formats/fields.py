"""A map from which a reader takes what it uses, so that all the rest can be accounted for."""

from typing import Any

from skillgrid.eval_formats import vocabulary as words


class Fields:
    def __init__(self, written: Any, passed_over: set[str], prefix: str = "") -> None:
        self._left = {words.field_name(key): value for key, value in words.as_map(written).items()}
        self._passed_over = passed_over
        self._prefix = prefix
        self._children: list[Fields] = []

    def __contains__(self, name: str) -> bool:
        return self._left.get(name) is not None

    def peek(self, name: str) -> Any:
        return self._left.get(name)

    def take(self, *names: str, default: Any = None) -> Any:
        """Take the first of these fields that has a value."""
        name = next((name for name in names if name in self), None)
        return default if name is None else self._left.pop(name)

    def take_list(self, *names: str) -> list[Any]:
        return [each for name in names for each in words.as_list(self.take(name))]

    def take_text(self, *names: str) -> str | None:
        """Take the first that is text. A list or a map is left, to be reported."""
        return words.as_text(self.take(*(n for n in names if words.as_text(self.peek(n)))))

    def take_flag(self, *names: str, default: bool = False) -> bool:
        """Take the first that is a yes or a no. Any other value is left, to be reported."""
        flags = (name for name in names if words.as_boolean(self.peek(name)) is not None)
        return bool(words.as_boolean(self.take(*flags, default=default)))

    def take_number(self, *names: str) -> float | None:
        numbers = (name for name in names if words.as_number(self.peek(name)) is not None)
        return words.as_number(self.take(*numbers))

    def child(self, *names: str) -> "Fields":
        """Take the first that is a map. What is left of it counts as left here."""
        name = next((name for name in names if isinstance(self.peek(name), dict)), "")
        return self.item(self.take(name), name)

    def item(self, written: Any, name: str) -> "Fields":
        """Return a map from a list that was taken. What is left of it counts as left here."""
        self._children.append(Fields(written, self._passed_over, f"{self._prefix}{name}."))
        return self._children[-1]

    def pass_over(self, *names: str) -> None:
        """Leave out fields that are known to be no checks. The account names them."""
        for name in names:
            if self._left.pop(name, None) is not None:
                self._passed_over.add(self._prefix + name)

    def rest(self) -> dict[str, Any]:
        """Return what has not been taken, by its dotted name."""
        rest = {self._prefix + key: value for key, value in self._left.items() if value is not None}
        for child in self._children:
            rest |= child.rest()
        return rest

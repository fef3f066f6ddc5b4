"""Pages that keep changing. They move on with each request, so a slow machine sees as much."""

import random
import threading

from tests.support import shop

LAYOUTS = (shop.table, shop.cards, shop.bullets)
REQUESTS_FOR_A_LAYOUT = (3, 6)


class Shelf:
    """One source's page. One that `asks` cannot be repaired alone, and returns to its table."""

    def __init__(self, name: str, seed: int, *, asks: bool) -> None:
        self.name, self.asks = name, asks
        self.frozen = False
        self.books = list(shop.BOOKS)
        self.served: set[tuple[tuple[str, ...], ...]] = set()
        self._random = random.Random(f"{seed} {name}")
        self._lock = threading.Lock()
        self._redesigns = 0
        self._requests_left = self._random.randint(0, REQUESTS_FOR_A_LAYOUT[1])

    def page(self, *, has_baseline: bool) -> str:
        with self._lock:
            if has_baseline and not self.frozen:
                self._move_on()
            self.served.add(tuple(self.books))
            if self.asks:
                return LAYOUTS[0 if self.frozen else self._redesigns % 2](self.books)
            html = LAYOUTS[self._redesigns % len(LAYOUTS)](self.books)
            # New class names too, or an earlier wrapper would fit and no repair be needed.
            return html.replace("class='", f"class='{'x' * self._redesigns}")

    def _move_on(self) -> None:
        self._requests_left -= 1
        if self._requests_left < 0:
            self._redesigns += 1
            self._requests_left = self._random.randint(*REQUESTS_FOR_A_LAYOUT)
        place, chance = self._random.randrange(len(self.books)), self._random.random()
        title, author, _ = self.books[place]
        if chance < 0.5:
            self.books[place] = (title, author, f"${self._random.uniform(7, 22):.2f}")
        elif chance < 0.8:
            shelved = {book[0] for book in self.books}
            self.books[place] = next(b for b in shop.MORE_BOOKS if b[0] not in shelved)

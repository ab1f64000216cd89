"""StreamLife, for machines whose glider streams pass each other. hashlife/layers.pxi has the idea."""

from ...tree.forests.overlays import layers_of, merged, overlay
from ...tree.forests.roots import Root
from ..radix_2 import Radix2
from ..stepper import Setup


class _Layered(Root):
    """A root whose id may be an overlay's."""

    def _layers(self) -> list[Root]:
        return [Root(self.forest, layer, self.level) for layer in layers_of(self.forest, self.id)]

    def _of(self, layers: list[Root], level: int) -> "_Layered":
        first, second = (layer.padded(level).id for layer in layers)
        return _Layered(self.forest, overlay(self.forest, first, second, level), level)

    def padded(self, level: int) -> "_Layered":
        return self._of(self._layers(), max(level, self.level))

    def trimmed(self) -> "_Layered":
        layers = [layer.trimmed() for layer in self._layers()]
        return self._of(layers, max(layer.level for layer in layers))


class Streams(Radix2):
    is_layered = True

    def __init__(self, state: Root, position: int, setup: Setup) -> None:
        super().__init__(state, position, setup)
        self._jumper.state = _Layered(*self._jumper.state)

    @property
    def state(self) -> Root:
        forest, _, level = layered = self._jumper.state
        return Root(forest, merged(*layered), level)

    def take_over(self, state: Root, position: int) -> None:
        super().take_over(state, position)
        self._jumper.state = _Layered(*self._jumper.state)

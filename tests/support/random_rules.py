"""Random rule tables and Larger than Life rules, spelt as Golly reads them."""

from lifestore.rules.shapes import shape
from lifestore.rules.symmetries import NEIGHBOURHOODS

TABLE_KINDS = [(kind, symmetry) for kind in NEIGHBOURHOODS for symmetry in kind.symmetries]
LTL_LETTERS = "MNC2+X*#BDHA3G@W"


def random_rule_file(rng, name):
    """A table of any neighbourhood and symmetry, or a tree. It leaves empty space empty."""
    if rng.random() < 0.25:
        return random_tree(rng, name, rng.choice([4, 8]))
    return random_table(rng, name, *rng.choice(TABLE_KINDS))


def random_table(rng, name, neighbourhood, symmetry):
    states, cells = rng.choice([2, 3, 3, 4, 4, 5, 7, 12, 40, 256]), len(neighbourhood.cells)
    lines = [f"@RULE {name}", "@TABLE", f"n_states:{states}"]
    lines += [f"neighborhood:{neighbourhood.name}", f"symmetries:{symmetry}"]
    # Few enough sets that a permuted transition stays small, and wide enough that a soup meets them.
    small = [rng.sample(range(states), rng.randint(2, min(states, 4))) for _ in range(2)]
    wide = [list(range(states)), rng.sample(range(states), (states + 1) // 2), list(range(1, states))]
    for number, members in enumerate(wide):
        lines += [f"var w{number}_{cell}={{{','.join(map(str, members))}}}" for cell in range(cells)]
    bindable = rng.sample(["a", "B", "z", "x1"], 2)
    for word, members in zip(bindable, small, strict=True):
        lines.append(f"var {word}={{{','.join(map(str, members))}}}")
    lines.append(",".join("0" * (cells + 1)))
    for _ in range(rng.randint(4, 16)):
        inputs = [f"w0_{cell}" for cell in range(cells)]
        for cell in rng.sample(range(cells), rng.randint(1, min(cells, 4))):
            inputs[cell] = rng.choice(
                ["0", str(rng.randrange(states)), f"w1_{cell}", f"w2_{cell}", *bindable, *bindable]
            )
        outputs = ["0", str(rng.randrange(states)), *2 * [word for word in bindable if word in inputs]]
        lines.append(",".join([*inputs, rng.choice(outputs)]))
    if rng.random() < 0.5:
        lines.append(",".join([*(f"w0_{cell}" for cell in range(cells)), "0"]))
    return "\n".join(lines) + "\n"


def random_tree(rng, name, neighbours):
    states, nodes = rng.choice([2, 3, 3, 4, 5, 7, 12, 40, 256]), []
    below = range(states)
    for height in range(1, neighbours + 2):
        start = len(nodes)
        for place in range(1 if height > neighbours else rng.randint(2, 6)):
            children = [rng.choice([below[0], *rng.choices(below, k=2)]) for _ in range(states)]
            if place == 0:
                children[0] = below[0]
            nodes.append(" ".join(map(str, [height, *children])))
        below = range(start, len(nodes))
    settings = [f"num_states={states}", f"num_neighbors={neighbours}", f"num_nodes={len(nodes)}"]
    return "\n".join([f"@RULE {name}", "@TREE", *settings, *nodes]) + "\n"


def random_ltl(rng, golly_3, letter=None):
    """With no grid. Unless it is for Golly 3.3, it may have any neighbourhood, lists of counts and B0."""
    letter = letter or rng.choice("MNC" if golly_3 else LTL_LETTERS)
    reach = rng.choice([1, 2, 3] if letter in "G@W" else [1, 2, 2, 3, 4, 5, 7, 10])
    states = rng.choice([0, 0, 2, 3, 4, 9, 256])
    digits, most = _random_neighbourhood(rng, letter, reach, max(states, 2))

    def interval(least, between):
        low = rng.randint(least, max(least, most // 2))
        return f"{low}{between}{rng.randint(low, max(low, min(most, low + most // 2)))}"

    if golly_3 or rng.random() < 0.3:
        middle = rng.randrange(2)
        return (
            f"R{reach},C{states},M{middle},S{interval(middle, '..')},B{interval(1, '..')},N{letter}{digits}"
        )
    survivals = [interval(0, "-") for _ in range(rng.randint(0, 3))]
    births = [interval(1, "-") for _ in range(rng.randint(1, 2))]
    if states <= 2 and rng.random() < 0.4:
        births.append("0")
        survivals += [str(most)] * rng.randrange(2)
    return f"R{reach},C{states},S{','.join(survivals)},B{','.join(births)},N{letter}{digits}"


def _random_neighbourhood(rng, letter, reach, states):
    """The digits that follow its letter, and its greatest sum."""
    cells = (2 * reach + 1) ** 2
    if letter == "@":
        bits = rng.getrandbits(cells - 1) | 1
        return f"{bits:0{cells // 4}X}", bits.bit_count()
    if letter != "W":
        return "", sum(map(sum, shape(letter, reach)))
    width, sign = rng.choice([(1, 8), (2, 128)])
    weights = [1] + [rng.randrange(sign) * rng.choice([1, 1, 1, 0, -1]) for _ in range(cells - 1)]
    digits = "".join(f"{abs(weight) + sign * (weight < 0):0{width}X}" for weight in weights)
    most = sum(weight for weight in weights if weight > 0)
    if rng.random() < 0.5:
        return digits, most
    of_states = [0, rng.randint(1, 15)] + [rng.randrange(16) for _ in range(states - 2)]
    return digits + "," + "".join(f"{weight:X}" for weight in of_states), most * max(of_states)

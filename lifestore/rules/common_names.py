"""The names by which rules are commonly known. Keys are lower case, without spaces or punctuation."""

import re

COMMON_NAMES = {
    "life": "B3/S23",
    "conway": "B3/S23",
    "conwaylife": "B3/S23",
    "conwayslife": "B3/S23",
    "gameoflife": "B3/S23",
    "conwaysgameoflife": "B3/S23",
    "2x2": "B36/S125",
    "34life": "B34/S34",
    "anneal": "B4678/S35678",
    "coral": "B3/S45678",
    "daynight": "B3678/S34678",
    "dayandnight": "B3678/S34678",
    "diamoeba": "B35678/S5678",
    "drylife": "B37/S23",
    "eightlife": "B3/S238",
    "highlife": "B36/S23",
    "honeylife": "B38/S238",
    "justfriends": "B2-a/S12",
    "lifewithoutdeath": "B3/S012345678",
    "longlife": "B345/S5",
    "maze": "B3/S12345",
    "mazectric": "B3/S1234",
    "morley": "B368/S245",
    "move": "B368/S245",
    "pedestrianlife": "B38/S23",
    "persianrug": "B234/S",
    "replicator": "B1357/S1357",
    "seeds": "B2/S",
    "serviettes": "B234/S",
}

# A rule table of the same name comes before these, as it does in Golly.
MORE_NAMES = {
    "banners": "2367/3457/5",
    "bloomerang": "234/34678/24",
    "briansbrain": "/2/3",
    "caterpillars": "124567/378/4",
    "cooties": "23/2/8",
    "fireworks": "2/13/21",
    "frogs": "12/34/3",
    "lava": "12345/45678/8",
    "lines": "012345/458/3",
    "starwars": "345/2/4",
    "sticks": "3456/2/6",
    "transers": "345/26/5",
    "xtasy": "1456/2356/16",
    "bosco": "R5,C0,M1,S34..58,B34..45,NM",
    "boscosrule": "R5,C0,M1,S34..58,B34..45,NM",
    "bugs": "R5,C0,M1,S34..58,B34..45,NM",
    "bugsmovie": "R10,C0,M1,S123..212,B123..170,NM",
    "globe": "R8,C0,M1,S164..224,B74..252,NM",
    "majority": "R4,C0,M1,S41..81,B41..80,NM",
    "majorly": "R7,C0,M1,S113..225,B113..224,NM",
    "modernart": "R10,C255,M1,S2..3,B3..3,NM",
    "waffle": "R7,C0,M1,S100..200,B75..170,NM",
}


def word_of(name: str) -> str:
    return re.sub(r"[ _&'’-]", "", name.lower())

"""Keeps some garments, clips and skins out of every training run."""

import zlib
from typing import Literal

Split = Literal["train", "unseen"]
UNSEEN_GARMENTS = (
    r"/male_elegantsuit|worksuit|female_casualsuit|F_Dress_0|Coat|Tunic|Running_Shoes|shoes03|curly|junglebook|short04"
)


def in_split(name: str, split: Split) -> bool:
    """About one clip or skin in six is unseen, the same ones on every machine."""
    return (zlib.crc32(name.encode()) % 6 == 0) == (split == "unseen")

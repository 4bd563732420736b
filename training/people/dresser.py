"""Puts an outfit on a posed body, piece by piece from the inside out."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from hilo_core.body.model import PosedBody, open_body
from hilo_core.body.skeleton import JOINT
from hilo_core.mesh import Surface

from . import headwear, tailor
from .draping import bridged, draped, quilted
from .fabrics import backdrops, cloth_colour, dyed, fabric, hair_colour
from .mannequin import mannequin
from .piece import Material, Piece, flat_points
from .split import Split, in_split
from .wardrobe import catalogue, garment, texture


@dataclass
class Dresser:
    assets: Path
    split: Split
    random: np.random.Generator
    body: PosedBody
    female: bool
    pieces: list[Piece] = field(default_factory=list)
    hidden: np.ndarray = field(default_factory=lambda: np.zeros(len(mannequin().template), bool))

    def can_wear_skirt(self) -> bool:
        knees, ankles = (self.body.joints[[JOINT[f"left_{n}"], JOINT[f"right_{n}"]]] for n in ("knee", "ankle"))
        return bool(max(np.linalg.norm(knees[0] - knees[1]), np.linalg.norm(ankles[0] - ankles[1]) / 1.4) < 0.62)

    def dress(self, outfit: str) -> None:
        random = self.random
        if outfit == "robe":
            cloth = self._cloth()
            self._add(tailor.top(self.assets, self.body, 0.2, 0.66, 0.1, 0.02, 1.0), cloth, "top")
            self._skirt(cloth, "top", 0.28, random.uniform(-0.86, -0.7), 0.03, 0.5)
        elif outfit in ("suit", "tight") or self.split == "unseen":
            self._wear(outfit, "top")
        elif outfit == "dress":
            if not (self._chance(0.35) and self._wear("dress", "top")):
                cloth, waist = self._cloth(), random.uniform(0.08, 0.24)
                self._top(cloth, waist - 0.03, random.beta(0.6, 3))
                self._skirt(cloth, "top", waist, random.uniform(-0.88, -0.22), 0.009 + random.gamma(0.5, 0.015))
            if self._chance(0.15):
                self._trousers(0.0)
        else:
            if outfit == "skirt":
                if not (self._chance(0.15) and self._wear("skirt", "bottom")):
                    self._skirt(
                        self._cloth(0.15), "bottom", random.uniform(0.08, 0.2), random.uniform(-0.88, -0.2), 0.007
                    )
            elif not (self._chance(0.15) and self._wear("trousers", "bottom")):
                self._trousers(random.beta(1.1, 1.8))
            if not (self.female and self._chance(0.25) and self._wear("top", "top")) and self._chance(0.98):
                tucked = outfit == "skirt" or self._chance(0.25)
                hem = (
                    random.choice([0.0, 0.24])
                    if tucked and self.female
                    else 0.0
                    if tucked
                    else random.uniform(-0.15, 0.02)
                )
                self._top(
                    self._cloth(), hem, random.beta(1, 5) if tucked else random.beta(1.6, 1.5), 0.0 if tucked else 0.008
                )
        if outfit == "long coat" or (outfit != "tight" and self._extra(0.28)):
            self._jacket(outfit == "long coat")

    def finish(self) -> None:
        """Add shoes, hair and the skin that the clothes leave."""
        random, model, system = self.random, mannequin(), self.assets / "wardrobe/makehuman-system"
        if self._chance(0.88):
            self._wear("shoes", "shoes")
        colour, hat = hair_colour(random), self._chance(0.1)
        styles = catalogue(self.assets, self.split)["hair"]
        short = [style for style in styles if "short" in style.stem]
        if hat:
            self._wear("hat", "hair")
        elif hat := self._extra(0.14):
            self._on_head(
                random.choice(headwear.HATS, p=[0.45, 0.3, 0.1, 0.15]), replace(self._cloth(), wrinkles=0.001)
            )
        elif self._extra(0.3 if self.female else 0.05):
            strands = dyed(garment(self.assets, styles[0]).albedo, colour, 0.3)
            self._on_head(
                random.choice(headwear.HAIR, p=[0.3, 0.07, 0.23, 0.4]), Material(strands, None, 0.05, 0.005, True)
            )
        if self._chance(0.98 if self.female else 0.9):
            styles = short if short and (hat or self._chance(0.1 if self.female else 0.75)) else styles
            self._pin(styles[random.integers(len(styles))], "hair", colour, random.gamma(1, 0.003))
        if not self.female and self._chance(0.15):
            self._wear("beard", "hair", colour)
        if self._chance(0.1):
            self._wear("glasses", "skin")
        skins = [p for p in sorted(system.glob("skins/*_*male/*.mhmat")) if in_split(p.stem, self.split)]
        skins = [path for path in skins if ("female" in path.stem) == self.female] or skins
        skin = texture(skins[random.integers(len(skins))], size=768)
        assert skin is not None
        albedo = cv2.transform(skin, np.eye(3, 4) * random.uniform(0.7, 1.12) * random.normal(1, 0.025, (3, 1)))
        shown = ~self.hidden[model.faces].all(1)
        surface = Surface(self.body.surface.vertices, model.faces[shown])
        self.pieces.append(
            Piece(surface, self.body.rest_vertices, model.uvs[shown], Material(albedo, gloss=0.08), "skin")
        )
        self._pin(system / "eyes/low-poly/low-poly.mhclo", "skin")
        brows = sorted(system.glob("eyebrows/*/*.mhclo"))
        self._pin(brows[random.integers(len(brows))], "skin", colour * 0.7 + 15)

    def _chance(self, odds: float) -> bool:
        return bool(self.random.random() < odds)

    def _extra(self, odds: float) -> bool:
        """A chance for training alone. It draws no number for unseen people, so that their seeds keep their meaning."""
        return self.split == "train" and self._chance(odds)

    def _cloth(self, denim: float = 0.04) -> Material:
        albedo = fabric(self.random, backdrops(self.assets), denim)
        return Material(albedo, gloss=self.random.gamma(0.5, 0.05), wrinkles=self.random.gamma(4, 0.0011))

    def _add(self, cut: tailor.Cut, material: Material, part: str, skirt: bool = False) -> None:
        uvs = flat_points(cut.rest)[cut.surface.faces]
        self.pieces.append(Piece(cut.surface, cut.rest, uvs, material, part, skirt))
        self.hidden |= cut.hides

    def _hang(self, cut: tailor.Cut, cloth: Material, part: str, loose: float, skirt: bool = False) -> None:
        """Add a tailored garment. The looser it is, from 0 to 1, the less of the body shows through."""
        if not skirt and self._extra(0.5 + 3 * loose):
            cut = bridged(cut, 8 + int(25 * loose))
        if self._extra(0.35 if skirt else min(0.5, 1.5 * loose)):
            under = [self._bare, *(piece.surface for piece in self.pieces)]
            cut, cloth = draped(cut, under, 0.006, skirt, self.random), replace(cloth, wrinkles=cloth.wrinkles * 0.6)
        self._add(cut, cloth, part, skirt)

    @cached_property
    def _bare(self) -> Surface:
        bare = Surface(self.body.surface.vertices, open_body().coarse_faces)
        return bare.compacted()

    def _on_head(self, kind: str, material: Material) -> None:
        for cut in headwear.on_head(kind, self.body, self.random):
            self._add(cut, material, "hair")

    def _top(self, cloth: Material, hem: float, loose: float, ease: float = 0.0) -> None:
        random = self.random
        sleeve = random.choice([0.15, 0.3, 0.33, 0.5, 0.66, 0.66]) + random.normal(0, 0.02)
        neck = random.uniform(0.04, 0.2 if self.female else 0.1)
        cut = tailor.top(self.assets, self.body, hem, sleeve, neck, ease + 0.002 + 0.006 * loose, loose)
        self._hang(cut, cloth, "top", loose)
        if neck < 0.08 and sleeve > 0.2 and self._extra(0.4):
            self._add(headwear.collar(self.body, random.uniform(0.015, 0.035), 0.006), cloth, "top")

    def _jacket(self, long: bool) -> None:
        random, cloth = self.random, self._cloth(0.1)
        ease, opening = random.uniform(0.016, 0.036), random.uniform(0.02, 0.1) * self._chance(0.55)
        hem = 0.0 if long else random.uniform(-0.18, 0.03)
        sleeve, loose = 0.19 if not long and self._chance(0.15) else 0.655, random.uniform(0.6, 1)
        cut = tailor.top(self.assets, self.body, hem, sleeve, 0.03, ease, loose, opening)
        if self._chance(0.2):
            self._add(quilted(bridged(cut, 30), random), cloth, "top")
        else:
            self._hang(cut, cloth, "top", loose)
        if long:
            self._skirt(cloth, "top", 0.12, random.uniform(-0.7, -0.25), ease + 0.008, 0.4)
        if self._chance(0.3):
            self._add(headwear.lowered_hood(self.body, random), cloth, "top")
        if self._chance(0.7):
            self._add(headwear.collar(self.body, random.uniform(0.02, 0.06), ease / 2 + 0.005), cloth, "top")

    def _trousers(self, loose: float) -> None:
        random = self.random
        hem = random.uniform(-0.5, -0.17) if self._chance(0.22) else random.triangular(-0.9, -0.885, -0.72)
        width, taper = 0.04 + 0.085 * loose**0.6, random.uniform(0.55, 1.0)
        cut = tailor.trousers(
            self.assets, self.body, random.uniform(0.04, 0.13), hem, 0.002 + 0.006 * loose, width, taper
        )
        cloth = self._cloth(0.45)
        self._hang(cut, replace(cloth, wrinkles=cloth.wrinkles * min(1, 0.25 + 2 * loose)), "bottom", loose)
        if hem > -0.6 and self._chance(0.4):
            socks = tailor.trousers(self.assets, self.body, random.uniform(-0.8, -0.5), -0.9, 0.002, 0.0, 1.0)
            self._add(socks, replace(self._cloth(), wrinkles=0.0), "shoes")

    def _skirt(self, cloth: Material, part: str, waist: float, hem: float, ease: float, fullness: float = 1.0) -> None:
        flare = fullness * self.random.gamma(1.3, 0.08)
        cut = tailor.skirt(self.body, waist, hem, ease, flare, self.random)
        self._hang(cut, replace(cloth, hanging=True), part, 1.0, skirt=True)

    def _wear(self, kind: str, part: str, colour: np.ndarray | None = None) -> bool:
        """Put on one of the wardrobe's garments of a kind, if this split has any."""
        paths = catalogue(self.assets, self.split)[kind]
        if paths:
            ease = self.random.gamma(1, 0.003) if kind in ("suit", "top") else 0.0
            self._pin(paths[self.random.integers(len(paths))], part, colour, ease + 0.004 * (kind == "top"), kind)
        return bool(paths)

    def _pin(self, path: Path, part: str, colour: np.ndarray | None = None, ease: float = 0.0, kind: str = "") -> None:
        """Add a garment; a suit is split into its separate meshes above and below the waist."""
        random, item = self.random, garment(self.assets, path)
        rest, surface = item.worn(self.body, ease)
        self.hidden |= item.hides
        below = item.below_waist & (kind == "suit")
        for keep, label in ((~below, part), (below, "bottom")):
            albedo, uvs, clothing = (
                cv2.cvtColor(item.albedo, cv2.COLOR_RGBA2RGB),
                item.mesh.uvs[keep],
                label in ("top", "bottom"),
            )
            normal_map, wrinkles = item.normal_map, random.gamma(2, 0.001) * clothing
            if colour is not None:
                albedo = dyed(item.albedo, colour, 0.7)
            elif clothing and normal_map is None and self._chance(0.5):
                albedo, uvs = self._cloth().albedo, flat_points(rest)[surface.faces[keep]]
            elif label != "skin" and self._chance(0.7):
                albedo = dyed(item.albedo, cloth_colour(random, 0.4 * (label == "bottom")), random.uniform(0.2, 0.9))
            material = Material(albedo, normal_map, random.gamma(1, 0.04), wrinkles)
            if keep.any():
                worn = Surface(surface.vertices, surface.faces[keep])
                self.pieces.append(Piece(worn, rest, uvs, material, label, kind in ("dress", "skirt")))

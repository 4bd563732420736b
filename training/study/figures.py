"""What the paper reports on CAPE after training on THuman2.0, and what it claims from that."""

# Tables 1 and 2: a label, our variant, and Chamfer, P2S and Normals.
PAPER_TABLES: dict[str, list[tuple[str, str, tuple[float, ...]]]] = {
    "Comparison (Table 2 A)": [
        ("Bare body", "body", ()),
        ("PIFu style", "pifu", (2.6820, 2.6580, 0.1040)),
        ("PaMIR style", "pamir", (1.3500, 1.2830, 0.0600)),
        ("ICON style", "icon", (0.8055, 0.8084, 0.0539)),
        ("D-IF style", "d-if", (0.8878, 0.8574, 0.0589)),
        ("HiLo", "hilo", (0.7430, 0.7428, 0.0499)),
        ("HiLo with the shipped model's extra inputs", "shipped", ()),
    ],
    "With and without the SDF (Table 1)": [
        ("PIFu style", "pifu", (2.6820, 2.6580, 0.1040)),
        ("PIFu style with SDF", "pifu-sdf", (0.9437, 0.9178, 0.0707)),
        ("PaMIR style", "pamir", (1.3500, 1.2830, 0.0600)),
        ("PaMIR style with SDF", "pamir-sdf", (1.0112, 0.9725, 0.0601)),
        ("ICON style without SDF", "icon-no-sdf", (1.2736, 1.1538, 0.0850)),
        ("ICON style", "icon", (0.8055, 0.8084, 0.0539)),
    ],
    "Ablations (Table 2 B)": [
        ("Plain SDF", "hilo-plain-sdf", (0.8118, 0.8045, 0.0547)),
        ("Plain SDF in units of 5 cm", "hilo-scaled-sdf", ()),
        ("No spatial interaction", "hilo-no-interaction", (0.8555, 0.8449, 0.0468)),
        ("Plain SDF and no spatial interaction", "icon-voxels", (0.9362, 0.9720, 0.0690)),
        ("All bands open from the start", "hilo-all-bands", ()),
        ("No voxel features", "hilo-no-voxels", ()),
        ("HiLo", "hilo", (0.7430, 0.7428, 0.0499)),
    ],
}
# Tables 3, 4 and A: for each variant a label, and Chamfer at noise 0.1 to 0.5.
PAPER_NOISE: dict[str, tuple[str, tuple[float | None, ...]]] = {
    "body": ("Bare body", (None,) * 5),
    "icon": ("ICON style", (1.9284, 2.9365, 4.7069, 5.9015, 4.6716)),
    "icon-voxels": ("ICON style with voxels", (1.3411, 2.0723, 4.2697, 3.3897, 2.1188)),
    "d-if": ("D-IF style", (1.7037, 2.9962, 3.5700, 3.5700, 4.7310)),
    "d-if-voxels": ("D-IF style with voxels", (1.6064, 2.1959, 1.5995, 1.5995, 4.0807)),
    "hilo-no-voxels": ("HiLo without voxel features", (2.0877, 3.2661, 4.1071, 4.7763, 4.9844)),
    "hilo-plain-sdf": ("HiLo with plain SDF", (1.3124, 1.6909, None, None, 1.5620)),
    "hilo-all-bands": ("HiLo with all bands open from the start", (1.3904, 1.3701, None, None, 1.6652)),
    "hilo": ("HiLo", (1.2004, 1.3427, 1.3552, 1.5132, 1.3593)),
}
# The claim, the variant that should have the lower Chamfer, the other one, and the noise.
CLAIMS = (
    ("HiLo beats ICON", "hilo", "icon", 0.0),
    ("HiLo beats D-IF", "hilo", "d-if", 0.0),
    ("The SDF helps PIFu", "pifu-sdf", "pifu", 0.0),
    ("The SDF helps PaMIR", "pamir-sdf", "pamir", 0.0),
    ("The SDF helps ICON", "icon", "icon-no-sdf", 0.0),
    ("The high-frequency SDF helps", "hilo", "hilo-plain-sdf", 0.0),
    ("It helps more than a smaller unit for the plain SDF does", "hilo", "hilo-scaled-sdf", 0.0),
    ("Spatial interaction helps", "hilo", "hilo-no-interaction", 0.0),
    ("Voxels help ICON under noise 0.2", "icon-voxels", "icon", 0.2),
    ("Voxels help D-IF under noise 0.2", "d-if-voxels", "d-if", 0.2),
    ("Voxels help HiLo under noise 0.2", "hilo", "hilo-no-voxels", 0.2),
    ("Opening the bands in turn helps under noise 0.2", "hilo", "hilo-all-bands", 0.2),
)

"""A small set that is hard in the right ways: two classes differ only by a mirror, and one only by colour."""

import numpy as np
from PIL import Image, ImageDraw

ARROW = np.array([(0, 0.35), (0.5, 0.35), (0.5, 0), (1, 0.5), (0.5, 1), (0.5, 0.65), (0, 0.65)])
CLASSES = {"left": (-1, "#d02020"), "right": (1, "#d02020"), "синяя": (1, "#2040e0")}
SIZES = [(240, 180), (180, 240)]


def outline(label, box):
    near, far = np.reshape(box, (2, 2))
    return (near + ((ARROW - 0.5) * (CLASSES[label][0], 1) + 0.5) * (far - near)).ravel().tolist()


def draw_arrows(seed, size=SIZES[0]):
    """A picture with an arrow in three of its quarters, and their boxes and class names."""
    rng = np.random.default_rng(seed)
    image = Image.fromarray(rng.integers(120, 220, (6, 6, 3), np.uint8)).resize(
        size, Image.Resampling.BICUBIC
    )
    quarter = np.array(size) / 2
    boxes, labels = [], []
    for place in rng.permutation([(0, 0), (0, 1), (1, 0), (1, 1)])[:3]:
        label = str(rng.choice(list(CLASSES)))
        sides = rng.uniform(0.5, 0.9, 2) * quarter.min()
        corner = place * quarter + rng.random(2) * (quarter - sides)
        boxes.append([*corner, *(corner + sides)])
        ImageDraw.Draw(image).polygon(outline(label, boxes[-1]), CLASSES[label][1])
        labels.append(label)
    return image, np.array(boxes), labels


def write_arrows(root, counts):
    """In YOLO's layout, written without Foveal's help."""
    splits = [split for split, count in counts.items() for _ in range(count)]
    for seed, split in enumerate(splits):
        image, boxes, labels = draw_arrows(seed, SIZES[seed % 2])
        for kind in ("images", "labels"):
            (root / split / kind).mkdir(parents=True, exist_ok=True)
        image.save(root / split / "images" / f"{seed}.jpg", quality=95)
        near, far = np.hsplit(boxes / (image.size * 2), 2)
        ids = [list(CLASSES).index(label) for label in labels]
        rows = np.column_stack([ids, (near + far) / 2, far - near])
        np.savetxt(root / split / "labels" / f"{seed}.txt", rows, "%g")
    (root / "classes.txt").write_text("\n".join(CLASSES), "utf-8")
    return root


def write_arrow_masks(root, counts):
    """Pictures and index masks, with the class names in a list."""
    splits = [split for split, count in counts.items() for _ in range(count)]
    for seed, split in enumerate(splits):
        image, boxes, labels = draw_arrows(seed, SIZES[seed % 2])
        mask = Image.new("L", image.size)
        for box, label in zip(boxes, labels, strict=True):
            ImageDraw.Draw(mask).polygon(outline(label, box), 1 + list(CLASSES).index(label))
        for kind, picture in {"images": image, "masks": mask}.items():
            (root / split / kind).mkdir(parents=True, exist_ok=True)
            picture.save(root / split / kind / f"{seed}.{'png' if picture is mask else 'jpg'}", quality=95)
    (root / "classes.txt").write_text("\n".join(["background", *CLASSES]), "utf-8")
    return root

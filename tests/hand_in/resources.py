"""Find the files that a hand-in needs beside its program."""

import ast
import os
import re
from pathlib import Path

IMAGE_SUFFIXES = ".gif", ".png"
IMAGE_SIGNATURES = b"GIF8", b"\x89PNG"
IMAGE_LOADERS = "Image", "draw_image"


def find_modules(source, directory):
    """Return the paths of the modules in `directory` that `source` imports, even indirectly."""
    paths = []
    sources = [source]
    while sources:
        for node in ast.walk(ast.parse(sources.pop())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
                for path in (directory / f"{name}.py" for name in names):
                    if path.is_file() and path not in paths:
                        paths.append(path)
                        sources.append(path.read_bytes())
    return paths


def select_image_names(values):
    """Return those of `values` that are names of image files."""
    return {
        value
        for value in values
        if isinstance(value, str) and value.lower().endswith(IMAGE_SUFFIXES)
    }


def get_literals(nodes):
    """Return the values of those of `nodes` that are literals."""
    return [node.value for node in nodes if isinstance(node, ast.Constant)]


def has_custom_images(source, game):
    """Return whether the full game's `source` names an image file beside it."""
    names = select_image_names(re.split(r"""["'\n]""", source))
    names |= {str(game.RED_IMAGE), str(game.BLUE_IMAGE)}
    return any(os.path.isfile(Path(game.BASE_DIRECTORY, name)) for name in names)


def locate_image(file_name, directory, sizes):
    """Return the paths of `file_name`: one in `directory`, or else a supplied one of each size."""
    if (directory / file_name).is_file():
        return [directory / file_name]
    return [directory / "images" / str(size) / file_name for size in sizes]


def validate_image(file_name, paths):
    """Raise ValueError unless each of `paths` is an image that can go in the zip."""
    if Path(file_name).is_absolute() or ".." in Path(file_name).parts:
        raise ValueError(f"{file_name} is outside the game's directory; copy it beside the game")
    for path in paths:
        if not path.is_file():
            raise ValueError(f"cannot find the image {file_name}; copy it beside the game")
        if not path.read_bytes().startswith(IMAGE_SIGNATURES):
            raise ValueError(f"{path} is not a GIF or PNG image")


def find_images(source, program):
    """Return the paths of the images that `source` names. Raise ValueError if one is unusable."""
    nodes = list(ast.walk(ast.parse(source)))
    required_names = {str(program.RED_IMAGE), str(program.BLUE_IMAGE)}
    required_names |= select_image_names(
        value for name, value in vars(program).items() if name.endswith("_IMAGE")
    )
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func) in IMAGE_LOADERS:
            required_names |= select_image_names(get_literals(node.args))

    # Any other literal may be only part of a name, so it counts only if the file exists.
    image_paths = []
    for file_name in sorted(required_names | select_image_names(get_literals(nodes))):
        paths = locate_image(file_name, Path(program.__file__).parent, program.IMAGE_SIZES)
        if file_name in required_names or paths[0].is_file():
            validate_image(file_name, paths)
            image_paths += paths
    return image_paths

"""An upload that sends some of its files, and only lists the others."""

from skillgrid.folder_imports.schemas import FolderUpload
from skillgrid.formats.file_map import as_bytes
from skillgrid.formats.paths import relative_path
from skillgrid.kit.text import storable
from skillgrid.local.unpacking import Tree, may_be_read, passed_over, repositories_among


def tree_of_upload(upload: FolderUpload) -> Tree:
    listed_paths, unusable = {}, []
    for written in upload.other_paths:
        try:
            listed_paths[relative_path(written)] = written
        except ValueError:
            unusable.append(repr(storable(written[:100])))
    sent = as_bytes({path: each for path, each in upload.files.items() if may_be_read(path)})
    return Tree(
        sent,
        {
            path: each
            for path, each in listed_paths.items()
            if may_be_read(path) and path not in sent
        },
        repositories_among([*upload.files, *listed_paths]),
        passed_over(unusable, "their names cannot be used"),
    )


def wanted_first(upload: FolderUpload) -> list[str]:
    """Return the unsent .gitignore files. Without them, what they leave out would be asked for."""
    likely = [path for path in upload.other_paths if ".gitignore" in path]
    unsent = tree_of_upload(upload.model_copy(update={"other_paths": likely})).unsent
    return [written for path, written in unsent.items() if path.rpartition("/")[2] == ".gitignore"]

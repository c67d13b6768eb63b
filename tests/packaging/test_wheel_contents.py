import zipfile

from _environments.tools import ROOT

RECIPE = ("modeling.py", "optimization.py", "run_sequence_labeling.py", "tokenization.py")


def files_in(folder):
    return {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and path.suffix != ".pyc" and not path.name.startswith(".")
    }


def test_the_wheel_holds_the_package_and_a_private_copy_of_the_recipe(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    recipe = {*RECIPE, *files_in("processors"), *files_in("configs")}
    assert names == files_in("spanwise") | {f"spanwise/_recipe/{name}" for name in recipe}


def test_the_wheel_holds_the_licence(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = [name for name in archive.namelist() if name.endswith("/LICENSE")]
        assert b"Apache License" in archive.read(name)

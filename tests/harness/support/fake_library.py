"""A small kernel library, with a `kernels` package, settings and a cache of its own."""

from support.fake_releases import write

FILES = {
    "pyproject.toml": """
        [project]
        name = "library"
        dependencies = ["nvidia-cutlass-dsl==1.0"]

        [tool.pytest.ini_options]
        addopts = "--strict-markers"
        markers = ["slow: takes long"]
        """,
    "kernels/__init__.py": """
        import os
        from pathlib import Path

        import cutlass
        from cutlass import scale

        def compiled_scale():
            '''Kept under the DSL's version, so that two builds of one release would share it.'''
            kept = Path(os.environ.get("LIBRARY_CACHE") or os.environ["TMPDIR"], cutlass.__version__)
            if not kept.exists():
                kept.write_text(str(cutlass.cute.compile(scale)))
            return int(kept.read_text())
        """,
    "tests/conftest.py": """
        import cutlass.cute
        import kernels

        def pytest_addoption(parser):
            parser.addoption("--factor", type=int, default=2)
        """,
    "tests/test_scale.py": """
        import pytest
        from kernels import compiled_scale

        def test_scale(request):
            assert compiled_scale() == request.config.option.factor, "the scale is off"

        @pytest.mark.slow
        def test_site():
            import cutlass
            assert "site-packages" in cutlass.__file__
        """,
}
WORKS, MISCOMPILES, WONT_LOAD = "scale = 2", "scale = 3", "renamed_scale = 2"


def library(folder):
    return write(folder, FILES)


def files_in(folder):
    """All but Python's own bytecode."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {str(path.relative_to(folder)) for path in files}
